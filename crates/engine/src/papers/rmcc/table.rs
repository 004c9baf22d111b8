//! Which counter values are memoized, and how that changes (RMCC, sections IV-C2 to IV-D2).

use std::collections::VecDeque;

use cipherline_base::saved;

use super::settings::MemoSettings;
use crate::Moment;

/// Offsets from the table's largest value at which a new group may start.
const MONITORED: [u64; 31] = {
    let mut offsets = [0; 31];
    let mut at = 0;
    while at < 31 {
        offsets[at] = if at <= 16 { 1 + 8 * at as u64 } else { 129 + (1 << (at - 13)) };
        at += 1;
    }
    offsets
};

/// Consecutive values.
#[derive(Clone, Copy, Default)]
struct Group {
    start: u64,
    uses: u64,
    /// When its AES results are ready; `None` until their computation has been charged.
    ready: Option<Moment>,
}

saved!(Group { start, uses, ready });

pub(super) struct Table {
    settings: MemoSettings,
    /// Disjoint, in rising order.
    groups: Vec<Group>,
    newest: u64,
    /// Groups that are only counted, the latest first.
    evicted: VecDeque<Group>,
    /// Memoized values of evicted groups, the latest first.
    recent: VecDeque<(u64, Moment)>,
    /// This epoch's reads: in bucket `i`, those first exceeded by monitored value `i`.
    reads_below: [u64; MONITORED.len() + 1],
    reads_above_table: u64,
    system_max: u64,
    /// No group goes beyond this.
    pub limit: u64,
    pub insertions: u64,
}

saved!(Table {
    groups, newest, evicted, recent, reads_below, reads_above_table, system_max, limit;
    skip settings, insertions
});

impl Table {
    pub fn new(settings: &MemoSettings) -> Self {
        let starts = (0..settings.entries).step_by(settings.group_size as usize);
        Self::holding(settings, starts)
    }

    pub fn holding(settings: &MemoSettings, starts: impl Iterator<Item = u64>) -> Self {
        let groups: Vec<_> =
            starts.map(|start| Group { start, uses: 0, ready: Some(Moment::default()) }).collect();
        Self {
            settings: settings.clone(),
            newest: groups[groups.len() - 1].start,
            groups,
            evicted: VecDeque::new(),
            recent: VecDeque::new(),
            reads_below: [0; _],
            reads_above_table: 0,
            system_max: 0,
            limit: u64::MAX >> 1,
            insertions: 0,
        }
    }

    pub fn set_insert_after(&mut self, reads: u64) {
        self.settings.insert_after = reads;
    }

    /// When the results for `value` are ready, if they are memoized.
    #[inline]
    pub fn lookup(&self, value: u64) -> Option<Moment> {
        match self.group_of(value) {
            Some(at) => Some(self.groups[at].ready.unwrap_or_default()),
            None => self.recent.iter().find(|recent| recent.0 == value).map(|recent| recent.1),
        }
    }

    /// The smallest value of a group that is at least `least`. Recent values are no target.
    #[inline]
    pub fn target(&self, least: u64) -> Option<u64> {
        let group = self.groups.get(self.first_reaching(least))?;
        Some(group.start.max(least)).filter(|&target| target <= self.limit)
    }

    /// Every value of every group.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.groups.iter().flat_map(|group| group.start..group.start + self.settings.group_size)
    }

    #[inline]
    pub fn note_value(&mut self, value: u64) {
        self.system_max = self.system_max.max(value);
    }

    /// Counts a read that used `value`, whose results are ready at `computed`.
    /// Says whether it was memoized.
    #[inline]
    pub fn note_read(&mut self, value: u64, computed: Moment) -> bool {
        self.note_value(value);
        let (size, group) = (self.settings.group_size, self.group_of(value));
        let is_hit = group.is_some() || self.recent.iter().any(|recent| recent.0 == value);
        if let Some(at) = group {
            self.groups[at].uses += 1;
        } else if let Some(group) =
            self.evicted.iter_mut().find(|group| value.wrapping_sub(group.start) < size)
        {
            group.uses += 1;
            let known = self
                .recent
                .iter()
                .position(|recent| recent.0 == value)
                .and_then(|at| self.recent.remove(at));
            self.recent.push_front(known.unwrap_or((value, computed)));
            self.recent.truncate(self.settings.recent_values);
        }
        let Some(excess) = value.checked_sub(self.largest() + 1) else {
            self.reads_below[0] += 1;
            return is_hit;
        };
        self.reads_below[MONITORED.partition_point(|&offset| offset <= excess + 1)] += 1;
        self.reads_above_table += 1;
        if self.reads_above_table >= self.settings.insert_after {
            self.insert();
        }
        is_hit
    }

    /// Keeps the newest group and the most used of all the others, evicted ones included.
    pub fn end_epoch(&mut self) {
        let kept = self.groups.len();
        let mut all: Vec<_> = self.groups.drain(..).chain(self.evicted.drain(..)).collect();
        // The sort is stable, so a tie goes to a group that is memoized already.
        all.sort_by_key(|group| (group.start != self.newest, std::cmp::Reverse(group.uses)));
        all.iter_mut().for_each(|group| group.uses = 0);
        self.evicted.extend(all.drain(kept..).map(|group| Group { ready: None, ..group }));
        all.sort_by_key(|group| group.start);
        self.groups = all;
        (self.reads_below, self.reads_above_table) = ([0; _], 0);
    }

    /// Has `compute` charge for each group that has just entered the table.
    pub fn fill_new_groups(&mut self, mut compute: impl FnMut() -> Moment) {
        for group in &mut self.groups {
            group.ready.get_or_insert_with(&mut compute);
        }
    }

    /// Puts a group above most of the epoch's reads in place of the least used one.
    #[cold]
    fn insert(&mut self) {
        self.reads_above_table = 0;
        let wanted = self.settings.coverage * self.reads_below.iter().sum::<u64>() as f64;
        let covered_by = |at: usize| self.reads_below[..=at].iter().sum::<u64>();
        let chosen = (0..MONITORED.len())
            .find(|&at| covered_by(at) as f64 >= wanted)
            .unwrap_or(MONITORED.len() - 1);
        let highest =
            if self.settings.system_max { self.system_max.saturating_add(1) } else { u64::MAX };
        let start = (self.largest() + MONITORED[chosen]).min(highest);
        if start > self.limit {
            return;
        }
        // The monitored values move with the table, so only what lies below it still counts.
        let covered = covered_by(chosen);
        self.reads_below = [0; _];
        self.reads_below[0] = covered;

        let rank = |at: &usize| (self.groups[*at].start == self.newest, self.groups[*at].uses);
        let victim = self.groups.remove((0..self.groups.len()).min_by_key(rank).unwrap_or(0));
        self.evicted.push_front(Group { ready: None, ..victim });
        self.evicted.retain(|group| group.start.abs_diff(start) >= self.settings.group_size);
        self.evicted.truncate(self.settings.evicted_groups);
        self.groups.push(Group { start, uses: 0, ready: None });
        self.newest = start;
        self.insertions += 1;
    }

    #[inline]
    fn largest(&self) -> u64 {
        self.groups[self.groups.len() - 1].start + self.settings.group_size - 1
    }

    #[inline]
    fn first_reaching(&self, value: u64) -> usize {
        self.groups.partition_point(|group| group.start + self.settings.group_size <= value)
    }

    #[inline]
    fn group_of(&self, value: u64) -> Option<usize> {
        Some(self.first_reaching(value))
            .filter(|&at| self.groups.get(at).is_some_and(|group| group.start <= value))
    }
}
