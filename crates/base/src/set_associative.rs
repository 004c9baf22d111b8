//! A set-associative table with least-recently-used replacement, under every cache and TLB.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use wide::u8x16;

use crate::host::{prefetch, spread};
use crate::{Result, bad_input, room, saved};

const EMPTY: u64 = u64::MAX;
const GROUP_WAYS: usize = 16;

/// Maps keys below `u64::MAX` to values. A key's set is the key modulo the number of sets.
#[derive(Debug, Clone)]
pub struct SetAssociative<T> {
    groups: Vec<Group>,
    slots: Vec<(u64, T)>,
    /// Only for sets of several groups, whose order no one group can hold.
    last_used: Vec<u64>,
    uses: u64,
    sets: u64,
    ways: usize,
    groups_per_set: usize,
    /// Zero unless keys are hashed.
    salt: u64,
    /// Whether a key's low bits are its set.
    is_masked: bool,
}

/// A place in a [`SetAssociative`]. It names the same key until the next insertion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Way(usize);

/// A summary of up to 16 ways, small enough to stay in the host's cache when their slots do not.
#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
struct Group {
    /// A byte of each way's key, hashed; zero for a free way.
    prints: [u8; GROUP_WAYS],
    /// The ways' numbers in four bits each, from the most recently used up.
    order: u64,
}

saved!(SetAssociative<T> { uses; each groups, slots, last_used; skip sets, ways, groups_per_set, salt, is_masked });
saved!(Group { prints, order });

fn filled<T>(len: usize, value: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut values = room::reserve(len)?;
    values.resize_with(len, value);
    Ok(values)
}

impl<T: Default> SetAssociative<T> {
    /// A table of `entries` in sets of `ways`. With fewer entries than ways it is one set.
    pub fn new(entries: usize, ways: usize) -> Result<Self> {
        let ways = ways.min(entries);
        if entries == 0 || !entries.is_multiple_of(ways) {
            return Err(bad_input!("{entries} entries do not make whole sets of {ways} ways"));
        }
        let (sets, groups_per_set) = (entries / ways, ways.div_ceil(GROUP_WAYS));
        Ok(Self {
            groups: filled(sets * groups_per_set, || Group::FREE)?,
            slots: filled(entries, || (EMPTY, T::default()))?,
            last_used: filled(if groups_per_set > 1 { entries } else { 0 }, || 0)?,
            uses: 0,
            sets: sets as u64,
            ways,
            groups_per_set,
            salt: 0,
            is_masked: sets.is_power_of_two(),
        })
    }

    /// The same empty table, in which a hash of all of a key's bits may choose its set.
    #[must_use]
    pub fn hashed(self, is_hashed: bool) -> Self {
        if is_hashed {
            Self { salt: 0x9e37_79b9_7f4a_7c15, is_masked: false, ..self }
        } else {
            self
        }
    }

    /// How many keys fit.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// Says that `key` will be looked up soon.
    #[inline(always)]
    pub fn foresee(&self, key: u64) {
        prefetch(&self.groups[self.set_of(key) * self.groups_per_set]);
    }

    /// Says that `key` will soon be found or else inserted.
    #[inline(always)]
    pub fn foresee_use(&self, key: u64) {
        if self.groups_per_set == 1 {
            let (set, ways) = (self.set_of(key), self.ways);
            let likely = self.groups[set].ways_with(print_of(key)).trailing_zeros() as usize;
            let way = select_unpredictable(likely < ways, likely, self.groups[set].victim(ways));
            prefetch(&self.slots[set * ways + way]);
        }
    }

    /// Says that `key` will be inserted soon.
    #[inline(always)]
    pub fn foresee_insertion(&self, key: u64) {
        if self.groups_per_set == 1 {
            let set = self.set_of(key);
            prefetch(&self.slots[set * self.ways + self.groups[set].victim(self.ways)]);
        }
    }

    /// Finds `key` without counting a use.
    #[inline(always)]
    pub fn peek(&self, key: u64) -> Option<Way> {
        let set = self.set_of(key);
        self.search(set, key).map(|way| Way(set * self.ways + way))
    }

    /// Finds `key` and makes it the most recently used of its set.
    #[inline(always)]
    pub fn touch(&mut self, key: u64) -> Option<Way> {
        let set = self.set_of(key);
        self.search(set, key).map(|way| self.promote(set, way))
    }

    /// The same, but quicker where `key` is usually the most recently used already.
    #[inline(always)]
    pub fn touch_again(&mut self, key: u64) -> Option<Way> {
        let set = self.set_of(key);
        let latest = set * self.ways + self.groups[set].order as usize % GROUP_WAYS;
        if (self.groups_per_set == 1) & (self.slots[latest].0 == key) {
            return Some(Way(latest));
        }
        self.touch(key)
    }

    /// Inserts a `key` that is absent. Returns its place and what it displaced.
    #[inline(always)]
    pub fn insert(&mut self, key: u64, value: T) -> (Way, Option<(u64, T)>) {
        debug_assert!(key != EMPTY && self.peek(key).is_none());
        let set = self.set_of(key);
        let way = match self.groups_per_set {
            1 => self.groups[set].victim(self.ways),
            _ => self.victim_of_wide(set),
        };
        self.set_print(set, way, print_of(key));
        let place = self.promote(set, way);
        let old = std::mem::replace(&mut self.slots[place.0], (key, value));
        (place, (old.0 != EMPTY).then_some(old))
    }

    /// The keys and values in the set of `key`, unless it has room.
    pub fn rivals_of(&mut self, key: u64) -> Option<&mut [(u64, T)]> {
        let first = self.set_of(key) * self.ways;
        Some(&mut self.slots[first..first + self.ways])
            .filter(|slots| slots.iter().all(|slot| slot.0 != EMPTY))
    }

    /// Takes `key` out.
    #[inline]
    pub fn remove(&mut self, key: u64) -> Option<T> {
        let set = self.set_of(key);
        let way = self.search(set, key)?;
        self.set_print(set, way, 0);
        let place = set * self.ways + way;
        self.last_used.get_mut(place).into_iter().for_each(|used| *used = 0);
        Some(std::mem::replace(&mut self.slots[place], (EMPTY, T::default())).1)
    }

    /// Every key with its value.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.slots.iter().filter(|slot| slot.0 != EMPTY).map(|(key, value)| (*key, value))
    }

    /// Takes everything out.
    pub fn drain(&mut self) -> impl Iterator<Item = (u64, T)> {
        self.last_used.fill(0);
        self.groups.fill(Group::FREE);
        let held = self.slots.iter_mut().filter(|slot| slot.0 != EMPTY);
        held.map(|slot| std::mem::replace(slot, (EMPTY, T::default())))
    }

    #[inline(always)]
    fn set_of(&self, key: u64) -> usize {
        if self.is_masked {
            return (key & (self.sets - 1)) as usize;
        }
        ((key ^ key.wrapping_mul(self.salt) >> 32) % self.sets) as usize
    }

    #[inline(always)]
    fn search(&self, set: usize, key: u64) -> Option<usize> {
        if self.groups_per_set == 1 {
            self.search_group(set, set, 0, key)
        } else {
            self.search_wide(set, key)
        }
    }

    #[inline(never)]
    fn search_wide(&self, set: usize, key: u64) -> Option<usize> {
        (0..self.groups_per_set).find_map(|at| {
            self.search_group(set, set * self.groups_per_set + at, at * GROUP_WAYS, key)
        })
    }

    #[inline(always)]
    fn search_group(&self, set: usize, group: usize, first_way: usize, key: u64) -> Option<usize> {
        let mut candidates = self.groups[group].ways_with(print_of(key));
        while candidates != 0 {
            let way = first_way + candidates.trailing_zeros() as usize;
            if self.slots[set * self.ways + way].0 == key {
                return Some(way);
            }
            candidates &= candidates - 1;
        }
        None
    }

    #[inline(never)]
    fn victim_of_wide(&self, set: usize) -> usize {
        (0..self.ways).min_by_key(|way| self.last_used[set * self.ways + way]).unwrap_or(0)
    }

    #[inline(always)]
    fn set_print(&mut self, set: usize, way: usize, print: u8) {
        self.groups[set * self.groups_per_set + way / GROUP_WAYS].prints[way % GROUP_WAYS] = print;
    }

    #[inline(always)]
    fn promote(&mut self, set: usize, way: usize) -> Way {
        let place = set * self.ways + way;
        if self.groups_per_set == 1 {
            self.groups[set].move_to_front(way as u64);
        } else {
            self.uses += 1;
            self.last_used[place] = self.uses;
        }
        Way(place)
    }
}

impl Group {
    const FREE: Self = Self { prints: [0; GROUP_WAYS], order: 0xFEDC_BA98_7654_3210 };

    /// A bit for each way that has `print`, by one vector comparison.
    #[inline(always)]
    fn ways_with(&self, print: u8) -> u32 {
        u8x16::new(self.prints).simd_eq(u8x16::splat(print)).to_bitmask()
    }

    /// The first free one of so many `ways`, or else the least recently used.
    #[inline(always)]
    fn victim(&self, ways: usize) -> usize {
        let free = self.ways_with(0).trailing_zeros() as usize;
        let oldest = (self.order >> (4 * (ways - 1))) as usize % GROUP_WAYS;
        select_unpredictable(free < ways, free, oldest)
    }

    #[inline(always)]
    fn move_to_front(&mut self, way: u64) {
        const EACH: u64 = u64::MAX / 15;
        let differences = self.order ^ (way * EACH);
        let zeros = differences.wrapping_sub(EACH) & !differences & (EACH * 8);
        // All bits up to the top one of the way's own four.
        let moved = zeros ^ (zeros - 1);
        self.order = self.order & !moved | self.order << 4 & moved | way;
    }
}

#[inline(always)]
fn print_of(key: u64) -> u8 {
    ((spread(key) >> 56) as u8).max(1)
}

impl<T> Index<Way> for SetAssociative<T> {
    type Output = T;

    #[inline]
    fn index(&self, way: Way) -> &T {
        &self.slots[way.0].1
    }
}

impl<T> IndexMut<Way> for SetAssociative<T> {
    #[inline]
    fn index_mut(&mut self, way: Way) -> &mut T {
        &mut self.slots[way.0].1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_behaves_like_one_recency_list_per_set(
            sets in 1..6usize,
            ways in 1..20usize,
            operations in prop::collection::vec((0..120u64, 0..8u8), 0..600),
        ) {
            let mut table = SetAssociative::<u64>::new(sets * ways, ways).unwrap();
            let mut lists = vec![Vec::new(); sets];
            for (key, operation) in operations {
                // Keys that differ only in their high bits must not be confused.
                let key = key % 60 + ((key / 60) << 40);
                let list = &mut lists[key as usize % sets];
                let held = list.iter().position(|&held| held == key).map(|at| list.remove(at));
                if operation == 0 {
                    prop_assert_eq!(table.remove(key), held);
                    continue;
                }
                let way = if operation % 2 == 0 { table.touch(key) } else { table.touch_again(key) };
                prop_assert_eq!(way.map(|way| table[way]), held);
                if held.is_none() {
                    let oldest = (list.len() == ways).then(|| list.remove(0));
                    prop_assert_eq!(table.insert(key, key).1, oldest.map(|key| (key, key)));
                }
                list.push(key);
            }
        }
    }
}
