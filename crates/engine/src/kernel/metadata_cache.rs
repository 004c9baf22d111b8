//! The on-chip cache of verified metadata, and the buffer through which dirty lines leave it.

use std::ops::{Index, IndexMut};

use cipherline_base::settings::Auto;
use cipherline_base::{Picos, Result, SetAssociative, Size, Way, bad_input, saved, section};
use rustc_hash::FxHashMap;

use super::replacement::Standing;
use crate::{
    Blueprint, Cx, Held, LINE_BYTES, Line, Node, NodeId, Profile, Replacement, Request, Resident,
    Value, Verified,
};

section! {
    /// The size and speed of the metadata cache.
    pub struct CacheSettings in "metadata_cache" {
        /// Capacity of the cache of counters, tree nodes and MAC lines.
        size: Size = "128KiB", "64B" ..= "256MiB";
        /// Lines in each of its sets. More than it holds makes it fully associative.
        ways: usize = "8", "1" ..= "4194304";
        /// Time to look up a line's whole path in it, before a hit is used or a miss is fetched.
        latency: Picos = "2ns", "0" ..= "100us";
        /// Whether a hash of a line's address chooses its set, in place of the low bits.
        hashed: bool = "false";
    }
}

section! {
    pub(crate) struct LodgingSettings in "metadata_cache" {
        /// Whether counters and nodes that leave it go to the last-level cache, and compete with data there.
        in_llc: bool = "false";
        /// What asking the last level adds to each miss in it. With auto, `llc.latency`.
        llc_latency: Auto<Picos> = "auto", "0" ..= "100us", if "metadata_cache.in_llc" is "true";
    }
}

/// A line of metadata on the chip.
#[derive(Debug, Clone, Default)]
pub(crate) struct Entry {
    /// Which tree node it is. MAC lines are none.
    pub node: Option<NodeId>,
    pub is_dirty: bool,
    /// The line whose prefetch brought it in, until another request uses it.
    pub prefetched_for: Option<Line>,
    /// Whether an early fetch brought it in, for a request that is still to come.
    pub is_early: bool,
    pub counters: Node,
    /// Its arrival, with its bytes unless `counters` stands for them.
    pub contents: Held,
    pub checked: Verified,
    /// Under eager updates, the line as it will be stored.
    pub sealed: Held,
    pub standing: Standing,
}

saved!(Entry {
    node,
    is_dirty,
    prefetched_for,
    is_early,
    counters,
    contents,
    checked,
    sealed,
    standing
});

/// Where an entry is, until the next insertion or write-back.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Place {
    Cached(usize, Way),
    Leaving(usize),
    Lodged(Line),
    Pinned(usize),
}

pub(crate) struct MetadataCache {
    /// One for each machine with a tree of its own, or else one.
    partitions: Vec<SetAssociative<Entry>>,
    partitioning: Partitioning,
    /// Victims of the current request that are dirty, or bound for the last level. Lookups must see them.
    leaving: Vec<(Line, Entry)>,
    /// Nodes in the host's last level, and the time there and back if they may go there.
    lodged: FxHashMap<Line, Entry>,
    llc_latency: Option<Picos>,
    /// The line of the current request, and whether its victims go to the last level.
    serving: Line,
    spills: bool,
    /// The tree's root, which takes no room in the sets.
    pinned: Vec<Entry>,
    latency: Picos,
    /// Without one, the sets keep their own order, which is LRU.
    policy: Option<Box<dyn Replacement>>,
    uses: u64,
    rivals: Vec<Resident>,
}

saved!(MetadataCache {
    leaving, lodged, pinned, uses, serving;
    each partitions, policy;
    skip llc_latency, spills, partitioning, latency, rivals
});

/// Partition `n` caches the `n`-th run of 2^`stride` lines from `first`.
#[derive(Clone, Copy)]
pub(crate) struct Partitioning {
    pub count: usize,
    pub first: Line,
    pub stride: u32,
}

/// The sets of a cache of `size`, which the setting `key` gave.
pub(crate) fn sets_of<T: Default>(key: &str, size: Size, ways: usize) -> Result<SetAssociative<T>> {
    if !size.0.is_multiple_of(LINE_BYTES as u64) {
        return Err(bad_input!("{key}: {size} is not a whole number of {LINE_BYTES} B lines"));
    }
    SetAssociative::new(size.0 as usize / LINE_BYTES, ways).map_err(|error| error.at(key))
}

/// The same in so many equal parts, each of whole sets and at least one line.
pub(crate) fn partitions_of<T: Default>(
    key: &str,
    (size, ways): (Size, usize),
    count: usize,
) -> Result<Vec<SetAssociative<T>>> {
    let share = (sets_of::<()>(key, size, ways)?.capacity() / count).max(1);
    let entries = if share < ways { share } else { share / ways * ways };
    (0..count).map(|_| SetAssociative::new(entries, ways)).collect()
}

impl MetadataCache {
    pub fn new(
        blueprint: &Blueprint,
        partitioning: Partitioning,
        pinned: Vec<Entry>,
    ) -> Result<Self> {
        let CacheSettings { size, ways, latency, hashed } = blueprint.section();
        let partitions = partitions_of("metadata_cache.size", (size, ways), partitioning.count)?;
        let LodgingSettings { in_llc, llc_latency } = blueprint.section();
        Ok(Self {
            partitions: partitions.into_iter().map(|it| it.hashed(hashed)).collect(),
            partitioning,
            leaving: Vec::new(),
            lodged: FxHashMap::default(),
            llc_latency: in_llc.then(|| llc_latency.0.unwrap_or(blueprint.memory.llc_latency)),
            serving: Line(0),
            spills: false,
            pinned,
            latency,
            policy: blueprint.part_if_any("lru")?,
            uses: 0,
            rivals: Vec::new(),
        })
    }

    /// Begins a request.
    #[inline]
    pub fn enter(&mut self, request: Request) {
        (self.serving, self.spills) = (request.line, request.is_tracked && self.lodges());
    }

    #[inline]
    pub fn lodges(&self) -> bool {
        self.llc_latency.is_some()
    }

    /// Whether what one partition holds is the same whatever goes on in the others.
    pub fn isolates(&self) -> bool {
        self.policy.is_none() && !self.lodges()
    }

    pub fn describe(&self, profile: &mut Profile) {
        profile.on_chip.push(("metadata_cache", self.size()));
        profile.lodges |= self.lodges();
        self.policy.iter().for_each(|policy| policy.describe(profile));
    }

    /// After a miss at `start`, takes a node back from the last level. If that lacks it too, says
    /// when that is known.
    #[inline]
    pub fn ask_last_level(
        &mut self,
        cx: &mut Cx,
        start: Value,
        line: Line,
    ) -> std::result::Result<Place, Value> {
        let Some(latency) =
            self.llc_latency.filter(|_| self.spills || self.lodged.contains_key(&line))
        else {
            return Err(start);
        };
        let answered = cx.delayed(start, Value::NOTHING, latency);
        let mut entry = self.lodged.remove(&line).ok_or(answered)?;
        let contents = cx.recall(&entry.contents);
        let contents = cx.after(contents, answered);
        cx.hold(contents, &mut entry.contents);
        Ok(self.insert(line, entry))
    }

    /// Gives up a node that the last level has.
    pub fn take_lodged(&mut self, line: Line) -> Option<Entry> {
        self.lodged.remove(&line)
    }

    pub fn size(&self) -> Size {
        Size((self.partitions.len() * self.partitions[0].capacity() * LINE_BYTES) as u64)
    }

    /// When a lookup that begins at `start` has its answer.
    #[inline]
    pub fn answer(&self, cx: &mut Cx, start: Value) -> Value {
        if self.latency == Picos::ZERO {
            return start;
        }
        cx.delayed(start, Value::NOTHING, self.latency)
    }

    /// Finds a line and counts a use of it.
    #[inline]
    pub fn find(&mut self, line: Line) -> Option<Place> {
        let at = self.partition_of(line);
        let Some(way) = self.partitions[at].touch(line.0) else { return self.find_leaving(line) };
        if self.policy.is_some() {
            self.credit(line, Place::Cached(at, way), true);
        }
        Some(Place::Cached(at, way))
    }

    /// Finds a line and leaves the replacement order alone.
    pub fn peek(&self, line: Line) -> Option<Place> {
        let at = self.partition_of(line);
        self.partitions[at]
            .peek(line.0)
            .map(|way| Place::Cached(at, way))
            .or_else(|| self.find_leaving(line))
            .or_else(|| self.lodged.contains_key(&line).then_some(Place::Lodged(line)))
    }

    #[inline]
    pub fn foresee_insertion(&self, line: Line) {
        self.partitions[self.partition_of(line)].foresee_insertion(line.0);
    }

    #[inline(always)]
    pub fn insert(&mut self, line: Line, entry: Entry) -> Place {
        let at = self.partition_of(line);
        if self.policy.is_some() {
            self.make_room(line);
        }
        let (way, victim) = self.partitions[at].insert(line.0, entry);
        if let Some((key, victim)) = victim
            && (victim.is_dirty || self.spills)
        {
            self.leaving.push((Line(key), victim));
        }
        if self.policy.is_some() {
            self.credit(line, Place::Cached(at, way), false);
        }
        Place::Cached(at, way)
    }

    /// The next dirty line to write back: the lowest, so that a parent leaves after its children.
    /// Nodes go to the last level instead, if they may.
    #[inline]
    pub fn take_leaving(&mut self, cx: &mut Cx) -> Option<(Line, Entry)> {
        loop {
            let level = |at: &usize| self.leaving[*at].1.node.map(|node| node.level);
            let lowest = (0..self.leaving.len()).min_by_key(level)?;
            let (line, entry) = self.leaving.swap_remove(lowest);
            if self.spills && entry.node.is_some() {
                self.lodged.insert(line, entry);
                cx.lodge(line);
            } else if entry.is_dirty {
                return Some((line, entry));
            }
        }
    }

    /// Begins a flush, and gives the dirty lines on the chip, lowest first.
    pub fn dirty_lines(&mut self) -> Vec<Line> {
        self.spills = false;
        let cached = self.partitions.iter().flat_map(SetAssociative::iter);
        let all = cached.chain(self.lodged.iter().map(|(line, entry)| (line.0, entry)));
        let mut dirty: Vec<_> = all.filter(|(_, entry)| entry.is_dirty).collect();
        dirty.sort_by_key(|(key, entry)| (entry.node.map(|node| node.level), *key));
        dirty.into_iter().map(|(key, _)| Line(key)).collect()
    }

    /// Pushes a line out of the sets or the last level, if it is there.
    pub fn evict(&mut self, line: Line) {
        let at = self.partition_of(line);
        let entry = self.partitions[at].remove(line.0).or_else(|| self.take_lodged(line));
        self.leaving.extend(entry.filter(|it| it.is_dirty || self.spills).map(|it| (line, it)));
    }

    /// Replaces the counters of every node that it holds. `root` is the level of the pinned ones.
    pub fn renew(&mut self, root: usize, counters: impl Fn(NodeId) -> Node) {
        for (index, entry) in (0..).zip(&mut self.pinned) {
            entry.counters = counters(NodeId { level: root, index });
        }
        for entry in self.lodged.values_mut() {
            entry.counters = entry.node.map_or(entry.counters, &counters);
        }
        for sets in &mut self.partitions {
            let held = sets.iter().filter_map(|(key, entry)| Some((sets.peek(key)?, entry.node?)));
            Vec::from_iter(held)
                .into_iter()
                .for_each(|(way, node)| sets[way].counters = counters(node));
        }
    }

    /// Forgets every line. None may be dirty.
    pub fn clear(&mut self) {
        self.lodged.clear();
        self.partitions
            .iter_mut()
            .flat_map(SetAssociative::drain)
            .for_each(|(_, entry)| debug_assert!(!entry.is_dirty));
    }

    #[inline(never)]
    fn credit(&mut self, line: Line, place: Place, is_hit: bool) {
        self.uses += 1;
        let hits = self[place].standing.hits.saturating_add(is_hit.into());
        self[place].standing = Standing { hits, last_use: self.uses, ..self[place].standing };
        let resident = self[place].resident(line, self.serving);
        self[place].standing.credit = self.policy.as_mut().map_or(0, |it| it.credit(&resident));
    }

    #[inline(never)]
    fn make_room(&mut self, line: Line) {
        let at = self.partition_of(line);
        let (Some(set), Some(policy)) = (self.partitions[at].rivals_of(line.0), &mut self.policy)
        else {
            return;
        };
        self.rivals.clear();
        self.rivals.extend(set.iter().map(|(key, entry)| entry.resident(Line(*key), self.serving)));
        let victim = self.rivals[policy.victim(&self.rivals)];
        for (_, Entry { standing, .. }) in set {
            standing.credit = standing.credit.saturating_sub(victim.credit);
        }
        self.evict(victim.line);
    }

    #[inline]
    fn partition_of(&self, line: Line) -> usize {
        let Partitioning { count, first, stride } = self.partitioning;
        (((line.0 - first.0) >> stride) as usize).min(count - 1)
    }

    #[inline]
    fn find_leaving(&self, line: Line) -> Option<Place> {
        self.leaving.iter().position(|(held, _)| *held == line).map(Place::Leaving)
    }
}

impl Entry {
    fn resident(&self, line: Line, serving: Line) -> Resident {
        let (Standing { hits, credit, last_use }, is_dirty) = (self.standing, self.is_dirty);
        let level = self.node.map_or(0, |node| node.level);
        Resident { line, serving, level, hits, is_dirty, credit, last_use }
    }
}

impl Index<Place> for MetadataCache {
    type Output = Entry;

    #[inline]
    fn index(&self, place: Place) -> &Entry {
        match place {
            Place::Cached(at, way) => &self.partitions[at][way],
            Place::Leaving(at) => &self.leaving[at].1,
            Place::Lodged(line) => &self.lodged[&line],
            Place::Pinned(at) => &self.pinned[at],
        }
    }
}

impl IndexMut<Place> for MetadataCache {
    #[inline]
    fn index_mut(&mut self, place: Place) -> &mut Entry {
        match place {
            Place::Cached(at, way) => &mut self.partitions[at][way],
            Place::Leaving(at) => &mut self.leaving[at].1,
            Place::Lodged(line) => self.lodged.get_mut(&line).expect("it was found there"),
            Place::Pinned(at) => &mut self.pinned[at],
        }
    }
}
