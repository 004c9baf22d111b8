//! A set-associative table with least-recently-used replacement, under every cache and TLB.

use std::ops::{Index, IndexMut, Range};

use crate::{Result, bad_input};

const EMPTY: u64 = u64::MAX;
const HINTS: usize = 256;

/// Maps keys below `u64::MAX` to values. A key's set is the key modulo the number of sets.
#[derive(Debug, Clone)]
pub struct SetAssociative<T> {
    keys: Vec<u64>,
    last_used: Vec<u64>,
    values: Vec<T>,
    sets: u64,
    ways: usize,
    uses: u64,
    /// Where keys were last found, by their low bits. The host mispredicts the end of a search.
    hints: Box<[u32; HINTS]>,
}

/// A place in a [`SetAssociative`]. It names the same key until the next insertion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Way(usize);

impl<T: Default> SetAssociative<T> {
    /// A table of `entries` in sets of `ways`. With fewer entries than ways it is one set.
    pub fn new(entries: usize, ways: usize) -> Result<Self> {
        let ways = ways.min(entries);
        if entries == 0 || !entries.is_multiple_of(ways) {
            return Err(bad_input!("{entries} entries do not make whole sets of {ways} ways"));
        }
        Ok(Self {
            keys: vec![EMPTY; entries],
            last_used: vec![0; entries],
            values: std::iter::repeat_with(T::default).take(entries).collect(),
            sets: (entries / ways) as u64,
            ways,
            uses: 0,
            hints: Box::new([0; HINTS]),
        })
    }

    /// How many keys fit.
    pub fn capacity(&self) -> usize {
        self.keys.len()
    }

    /// Finds `key` without counting a use.
    #[inline]
    pub fn peek(&self, key: u64) -> Option<Way> {
        let set = self.set_of(key);
        let start = set.start;
        self.keys[set].iter().position(|&held| held == key).map(|way| Way(start + way))
    }

    /// Finds `key` and makes it the most recently used of its set.
    #[inline(always)]
    pub fn touch(&mut self, key: u64) -> Option<Way> {
        let mut way = Way(self.hints[key as usize % HINTS] as usize);
        if self.keys[way.0] != key {
            way = self.peek(key)?;
            self.hints[key as usize % HINTS] = way.0 as u32;
        }
        self.uses += 1;
        self.last_used[way.0] = self.uses;
        Some(way)
    }

    /// Inserts a `key` that is absent. Returns its place and what it displaced.
    #[inline]
    pub fn insert(&mut self, key: u64, value: T) -> (Way, Option<(u64, T)>) {
        debug_assert!(key != EMPTY && self.peek(key).is_none());
        let set = self.set_of(key);
        let (mut victim, mut oldest) = (set.start, u64::MAX);
        for (way, &used) in set.clone().zip(&self.last_used[set]) {
            victim = std::hint::select_unpredictable(used < oldest, way, victim);
            oldest = oldest.min(used);
        }
        self.uses += 1;
        self.last_used[victim] = self.uses;
        let old_key = std::mem::replace(&mut self.keys[victim], key);
        let old_value = std::mem::replace(&mut self.values[victim], value);
        (Way(victim), (old_key != EMPTY).then_some((old_key, old_value)))
    }

    /// Takes `key` out.
    #[inline]
    pub fn remove(&mut self, key: u64) -> Option<T> {
        let Way(way) = self.peek(key)?;
        self.keys[way] = EMPTY;
        self.last_used[way] = 0;
        Some(std::mem::take(&mut self.values[way]))
    }

    /// Every key with its value.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.keys.iter().copied().zip(&self.values).filter(|(key, _)| *key != EMPTY)
    }

    /// Takes everything out.
    pub fn drain(&mut self) -> impl Iterator<Item = (u64, T)> {
        self.last_used.fill(0);
        let held = self.keys.iter_mut().zip(&mut self.values).filter(|(key, _)| **key != EMPTY);
        held.map(|(key, value)| (std::mem::replace(key, EMPTY), std::mem::take(value)))
    }

    #[inline]
    fn set_of(&self, key: u64) -> Range<usize> {
        let mask = self.sets - 1;
        let set = if self.sets & mask == 0 { key & mask } else { key % self.sets };
        let start = set as usize * self.ways;
        start..start + self.ways
    }
}

impl<T> Index<Way> for SetAssociative<T> {
    type Output = T;

    #[inline]
    fn index(&self, way: Way) -> &T {
        &self.values[way.0]
    }
}

impl<T> IndexMut<Way> for SetAssociative<T> {
    #[inline]
    fn index_mut(&mut self, way: Way) -> &mut T {
        &mut self.values[way.0]
    }
}

crate::saved!(SetAssociative<T> { uses; each keys, last_used, values; skip sets, ways, hints });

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
                prop_assert_eq!(table.touch(key).map(|way| table[way]), held);
                if held.is_none() {
                    let oldest = (list.len() == ways).then(|| list.remove(0));
                    prop_assert_eq!(table.insert(key, key).1, oldest.map(|key| (key, key)));
                }
                list.push(key);
            }
        }
    }
}
