//! A diary sorted by unit, and the units sorted into classes that were used alike.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cipherline_base::Result;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use super::{Ageing, Ages, Entry, Use};

/// Slots among which chance spreads writes: a page's, since the next page may be put to other use.
const NEIGHBOURS: usize = 64;
/// Below this, which slot is which matters too little to rearrange them.
const WORTH_REARRANGING: f64 = 0.2;
/// From this chance on, a page that was not written counts as in use.
const WORTH_PAIRING: f64 = 0.01;
const ENTRIES_PER_REPORT: usize = 1 << 20;

pub(crate) struct Census {
    pub units: Vec<Unit>,
    /// Each unit's entries, one unit after another.
    entries: Vec<Entry>,
    /// For each entry in the order of the diary, its unit.
    pub(super) order: Vec<u32>,
    pub(super) ageing: Ageing,
}

pub(crate) struct Unit {
    pub level: usize,
    pub index: u64,
    pub(super) slots: usize,
    pub(super) entries: Range<usize>,
    pub(super) writes: u64,
    pub(super) written_slots: u64,
    most_to_a_slot: u64,
    bypasses: u64,
    /// The share of the differences between its slots that would last.
    pub(super) persistence: f64,
    lean: Lean,
    /// Slots among which its uses move from one pass to the next.
    neighbours: usize,
}

/// Which of a unit's two pages its writes go to. A state that suits one overflows at once under
/// another's writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lean {
    Even,
    FirstAlone,
    FirstMostly,
    SecondMostly,
    SecondAlone,
}

/// Ordered pairs of writes that fell on one slot, and how many would by chance.
#[derive(Default)]
struct Coincidences {
    found: f64,
    expected: f64,
}

impl Census {
    pub(super) fn new(
        diary: Vec<u64>,
        slots: &[usize],
        heeds_reads: impl Fn(usize) -> bool,
        ageing: &Ageing,
    ) -> Result<Self> {
        let (mut numbers, mut units) = (FxHashMap::<u64, u32>::default(), Vec::<Unit>::new());
        let mut kept = Vec::new();
        for (at, noted) in diary.into_iter().enumerate() {
            if at % ENTRIES_PER_REPORT == 0 {
                ageing.progress.report("ageing counters", Some(0.0))?;
            }
            let (name, entry) = (noted >> 12, Entry(noted as u16 & 0xfff));
            let level = name as usize & 63;
            let number = *numbers.entry(name).or_insert_with(|| {
                units.push(Unit::new(level, name >> 6, slots[level]));
                units.len() as u32 - 1
            });
            if entry.is_write() || heeds_reads(level) {
                units[number as usize].entries.end += 1;
                kept.push((number, entry));
            }
        }
        let mut start = 0;
        for unit in &mut units {
            start += std::mem::replace(&mut unit.entries, start..start).end;
        }
        let mut entries = vec![Entry(0); kept.len()];
        for &(number, entry) in &kept {
            let end = &mut units[number as usize].entries.end;
            (entries[*end], *end) = (entry, *end + 1);
        }
        let order = kept.into_iter().map(|(number, _)| number).collect();
        let mut census = Self { units, entries, order, ageing: ageing.clone() };
        census.count_writes();
        if !ageing.is_exact {
            census.pair_pages();
        }
        Ok(census)
    }

    /// If the diary is only a sample, some slots got more writes than others by chance. Units with
    /// like numbers of writes show together how much more uneven than that they are, and each
    /// slot's rate is drawn towards the mean by as much as is chance.
    fn count_writes(&mut self) {
        let mut pools = FxHashMap::<(usize, u32), Coincidences>::default();
        let pool_of = |unit: &Unit| (unit.level, grade(unit.writes, 1));
        for number in 0..self.units.len() {
            let counts = self.writes_by_slot(&self.units[number]);
            let bypasses =
                self.of(&self.units[number]).iter().filter(|it| it.kind() == Use::Bypass);
            let (bypasses, unit) = (bypasses.count() as u64, &mut self.units[number]);
            (unit.writes, unit.bypasses) = (counts.iter().sum(), bypasses);
            unit.written_slots = counts.iter().filter(|&&count| count > 0).count() as u64;
            unit.most_to_a_slot = counts.iter().copied().max().unwrap_or(0);
            unit.lean = Lean::of(&counts);
            let pairs = |count: u64| count as f64 * (count as f64 - 1.0);
            let pool = pools.entry(pool_of(unit)).or_default();
            for block in counts.chunks(NEIGHBOURS) {
                pool.found += block.iter().copied().map(pairs).sum::<f64>();
                pool.expected += pairs(block.iter().sum()) / block.len() as f64;
            }
        }
        for unit in self.units.iter_mut().filter(|_| !self.ageing.is_exact) {
            let Coincidences { found, expected } = pools[&pool_of(unit)];
            let excess = if found > expected { found / expected - 1.0 } else { 0.0 };
            let lasting = excess * unit.writes as f64 / unit.slots as f64;
            unit.persistence = lasting / (1.0 + lasting);
        }
    }

    /// A few writes may fall on one page by chance. The units of a level show together how many
    /// have both pages in use. One that may well have spreads its writes over both, which does far
    /// less harm if wrong.
    fn pair_pages(&mut self) {
        let by_chance = |unit: &Unit| 0.5f64.powi(unit.written_slots as i32 - 1);
        let mut pools = FxHashMap::<usize, Coincidences>::default();
        for unit in self.units.iter().filter(|unit| unit.writes > 0) {
            let pool = pools.entry(unit.level).or_default();
            pool.found += f64::from(!unit.lean.is_alone());
            pool.expected += 1.0 - by_chance(unit);
        }
        for unit in self.units.iter_mut().filter(|unit| unit.lean.is_alone()) {
            let Coincidences { found, expected } = pools[&unit.level];
            let paired = if found < expected { found / expected } else { 1.0 };
            let paired_but_unseen = paired * by_chance(unit);
            if WORTH_PAIRING * (paired_but_unseen + 1.0 - paired) < paired_but_unseen {
                (unit.lean, unit.neighbours) = (Lean::Even, unit.slots);
            }
        }
    }

    /// The units whose states suit one that the rehearsal missed, of which nothing is known.
    pub fn stand_ins(&self) -> impl Iterator<Item = &Unit> {
        let levels: BTreeSet<_> =
            self.units.iter().filter(|unit| !unit.is_shaped()).map(|unit| unit.level).collect();
        let suits = move |unit: &&Unit| {
            !levels.contains(&unit.level) || !unit.is_shaped() && unit.lean == Lean::Even
        };
        self.units.iter().filter(|_| !self.ageing.is_exact).filter(suits)
    }

    pub(super) fn of(&self, unit: &Unit) -> &[Entry] {
        &self.entries[unit.entries.clone()]
    }

    pub(super) fn entry(&self, at: usize) -> Entry {
        self.entries[at]
    }

    /// The units of some `levels`, by their numbers. Counts are told apart in so many `grades` to
    /// each doubling.
    pub(super) fn classes(&self, levels: &Range<usize>, grades: u32) -> Vec<Vec<usize>> {
        let mut classes = BTreeMap::<_, Vec<usize>>::new();
        for (number, unit) in
            self.units.iter().enumerate().filter(|it| levels.contains(&it.1.level))
        {
            let shape = [unit.written_slots, unit.most_to_a_slot].map(|count| grade(count, grades));
            let signature = (
                unit.level,
                grade(unit.writes, grades.div_ceil(2)),
                if unit.is_shaped() { (Some(shape), None) } else { (None, Some(unit.lean)) },
                grade(unit.entries.len() as u64 - unit.writes, 1),
                (8 * unit.bypasses).checked_div(unit.writes),
            );
            classes.entry(signature).or_default().push(number);
        }
        classes.into_values().collect()
    }

    /// What `unit` would hold, given the `state` of a `donor` that was used like it.
    pub(super) fn taken_after<A: Ages>(
        &self,
        part: &A,
        (donor, state): (usize, &A::State),
        unit: usize,
    ) -> A::State {
        let (from, to) = (&self.units[donor], &self.units[unit]);
        let is_even = to.most_to_a_slot * to.slots as u64 == to.writes;
        if donor == unit || !to.is_shaped() || is_even {
            return state.clone();
        }
        part.rearranged(to.level, state, &self.busiest_first(from), &self.busiest_first(to))
    }

    fn busiest_first(&self, unit: &Unit) -> Vec<usize> {
        let (counts, mut slots) = (self.writes_by_slot(unit), Vec::from_iter(0..unit.slots));
        slots.sort_by_key(|&slot| std::cmp::Reverse(counts[slot]));
        slots
    }

    fn writes_by_slot(&self, unit: &Unit) -> Vec<u64> {
        let mut counts = vec![0; unit.slots];
        self.of(unit).iter().for_each(|entry| counts[entry.slot()] += u64::from(entry.is_write()));
        counts
    }
}

impl Unit {
    fn new(level: usize, index: u64, slots: usize) -> Self {
        Self {
            level,
            index,
            slots,
            entries: 0..0,
            writes: 0,
            written_slots: 0,
            most_to_a_slot: 0,
            bypasses: 0,
            persistence: 1.0,
            lean: Lean::Even,
            neighbours: slots.min(NEIGHBOURS),
        }
    }

    fn is_shaped(&self) -> bool {
        self.persistence >= WORTH_REARRANGING
    }

    /// By how many slots its uses move in the next pass. Moving them keeps their order and their
    /// bursts, and evens their rates out.
    pub(super) fn draw_shift(&self, random: &mut Xoshiro256PlusPlus) -> usize {
        if self.persistence >= 1.0 || random.random_bool(self.persistence) {
            return 0;
        }
        random.random_range(0..self.neighbours as u64) as usize
    }

    #[inline]
    pub(super) fn shifted(&self, entry: Entry, shift: usize) -> Entry {
        let first = if self.neighbours < self.slots { entry.slot() & !(NEIGHBOURS - 1) } else { 0 };
        let (block, moved) =
            (self.neighbours.min(self.slots - first), entry.slot() - first + shift);
        Entry::new(first + if moved < block { moved } else { moved % block }, entry.kind())
    }
}

impl Lean {
    fn of(writes_by_slot: &[u64]) -> Self {
        let (first, second) = writes_by_slot.split_at(writes_by_slot.len().min(NEIGHBOURS));
        match [first, second].map(|page| page.iter().sum::<u64>()) {
            _ if second.is_empty() => Self::Even,
            [0, 0] => Self::Even,
            [_, 0] => Self::FirstAlone,
            [0, _] => Self::SecondAlone,
            [first, second] if first > 3 * second => Self::FirstMostly,
            [first, second] if second > 3 * first => Self::SecondMostly,
            _ => Self::Even,
        }
    }

    fn is_alone(self) -> bool {
        matches!(self, Self::FirstAlone | Self::SecondAlone)
    }
}

fn grade(count: u64, grades: u32) -> u32 {
    if count == 0 { 0 } else { 1 + ((count as f64).log2() * f64::from(grades)) as u32 }
}
