//! Where the pages of each address space lie in physical memory.

use cipherline_base::{Result, Size, WordMap, bad_input, choice, saved, section};
use cipherline_engine::{AddressSpace, Line};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

choice! {
    pub(crate) enum Placement {
        Random = "random",
        InOrder = "in-order",
        Modulo = "modulo",
    }
}

section! {
    pub(crate) struct PagingSettings in "paging" {
        /// Size of a page: a power of two, usually 4KiB or 2MiB.
        page_size: Size = "4KiB", "4KiB" ..= "1GiB";
        /// Where a page goes when it is first touched: a random free frame, the next free one, or
        /// its address modulo the capacity, which lets address spaces alias.
        placement: Placement = "random";
    }
}

pub(crate) struct Paging {
    /// Lines in a page, as a power of two.
    page_shift: u32,
    page_size: Size,
    frames: u64,
    placement: Placement,
    /// Whether the only address space is a trace of physical addresses, to be kept where they fit.
    keeps_addresses: bool,
    seed: u64,
    tables: Vec<WordMap>,
    /// A sparse bitmap of frames in use, and their number.
    used: FxHashMap<u64, u64>,
    used_count: u64,
    /// Frames of pages that could not keep their address, from the top of memory down.
    lent: FxHashSet<u64>,
    lowest_lent: u64,
}

saved!(Paging {
    tables, used, used_count, lent, lowest_lent;
    skip page_shift, page_size, frames, placement, keeps_addresses, seed
});

impl Paging {
    pub fn new(
        settings: &PagingSettings,
        capacity: Size,
        line_size: Size,
        seed: u64,
    ) -> Result<Self> {
        let PagingSettings { page_size, placement } = *settings;
        if !page_size.0.is_power_of_two() {
            return Err(bad_input!("paging.page_size: {page_size} is not a power of two"));
        }
        if capacity < page_size || !capacity.0.is_multiple_of(page_size.0) {
            return Err(bad_input!(
                "dram.capacity: {capacity} is not a whole number of {page_size} pages"
            ));
        }
        let frames = capacity.0 / page_size.0;
        Ok(Self {
            page_shift: (page_size.0 / line_size.0).ilog2(),
            page_size,
            frames,
            placement,
            keeps_addresses: false,
            seed,
            tables: vec![WordMap::default(); 64],
            used: FxHashMap::default(),
            used_count: 0,
            lent: FxHashSet::default(),
            lowest_lent: frames,
        })
    }

    pub fn keep_addresses(&mut self) {
        self.keeps_addresses = true;
    }

    /// Lines in a page, as a power of two.
    #[inline]
    pub fn page_shift(&self) -> u32 {
        self.page_shift
    }

    /// Pages of a physical trace that had to move.
    pub fn moved_pages(&self) -> usize {
        self.tables[0].count() * usize::from(self.keeps_addresses)
    }

    /// The memory in pages that were touched, where that is tracked.
    pub fn footprint(&self) -> Option<Size> {
        (self.placement != Placement::Modulo).then(|| self.size_of(self.used_count))
    }

    /// The physical line of a virtual one.
    #[inline]
    pub fn translate(&mut self, space: AddressSpace, line: u64) -> Result<Line> {
        let frame = self.frame_of(space, line >> self.page_shift)?;
        Ok(self.line_in(frame, line))
    }

    /// Says that a virtual line will be translated soon.
    #[inline]
    pub fn foresee(&self, space: AddressSpace, line: u64) {
        self.tables[usize::from(space.0)].foresee(line >> self.page_shift);
    }

    /// The physical line of a virtual one whose page is in a table already.
    #[inline]
    pub fn peek(&self, space: AddressSpace, line: u64) -> Option<Line> {
        Some(self.line_in(self.tables[usize::from(space.0)].get(line >> self.page_shift)?, line))
    }

    /// Where a line of a memory trace probably lies.
    #[inline]
    pub fn guess(&self, space: AddressSpace, line: u64) -> Option<Line> {
        if self.placement == Placement::Modulo || self.keeps_addresses {
            return Some(Line(line));
        }
        self.peek(space, line)
    }

    /// The line of `frame` at the same offset as the virtual `line`.
    #[inline]
    pub fn line_in(&self, frame: u64, line: u64) -> Line {
        Line(frame << self.page_shift | line & ((1 << self.page_shift) - 1))
    }

    #[inline(always)]
    pub fn frame_of(&mut self, space: AddressSpace, page: u64) -> Result<u64> {
        if self.placement == Placement::Modulo {
            let mask = self.frames - 1;
            return Ok(if self.frames & mask == 0 { page & mask } else { page % self.frames });
        }
        self.look_up(space, page)
    }

    fn look_up(&mut self, space: AddressSpace, page: u64) -> Result<u64> {
        if let Some(frame) = self.tables[usize::from(space.0)].get(page) {
            return Ok(frame);
        }
        if self.keeps_addresses && page < self.frames && !self.lent.contains(&page) {
            self.take(page);
            return Ok(page);
        }
        self.allocate(space, page)
    }

    #[cold]
    fn allocate(&mut self, space: AddressSpace, page: u64) -> Result<u64> {
        if self.used_count == self.frames {
            return Err(bad_input!(
                "the workload's footprint exceeds dram.capacity, which is {}",
                self.size_of(self.frames)
            ));
        }
        let mut frame = self.used_count;
        if self.keeps_addresses {
            while !self.take(self.lowest_lent - 1) {
                self.lowest_lent -= 1;
            }
            frame = self.lowest_lent - 1;
            self.lent.insert(frame);
        } else if self.placement == Placement::Random {
            // Seeding by the page makes its frame all but independent of the order of first
            // touches, so that every scheme of a comparison sees the same placement.
            let identity = page << 6 | u64::from(space.0);
            let mut generator =
                Xoshiro256PlusPlus::seed_from_u64(identity ^ self.seed.reverse_bits());
            frame = generator.random_range(0..self.frames);
            while !self.take(frame) {
                frame = generator.random_range(0..self.frames);
            }
        } else {
            self.take(frame);
        }
        self.tables[usize::from(space.0)].insert(page, frame);
        Ok(frame)
    }

    /// Marks a frame as used, and says whether it was free.
    #[inline]
    fn take(&mut self, frame: u64) -> bool {
        let (word, bit) = (self.used.entry(frame / 64).or_default(), 1 << (frame % 64));
        let was_free = *word & bit == 0;
        *word |= bit;
        self.used_count += u64::from(was_free);
        was_free
    }

    fn size_of(&self, frames: u64) -> Size {
        Size(frames * self.page_size.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pages_never_alias_and_run_out_exactly_at_capacity(
            touches in prop::collection::vec((0..2u8, 0..70u64), 1..200),
            is_random: bool,
            is_physical: bool,
        ) {
            let placement = if is_random { Placement::Random } else { Placement::InOrder };
            let settings = PagingSettings { placement, ..Default::default() };
            let mut paging = Paging::new(&settings, Size(48 * 4096), Size(64), 1).unwrap();
            paging.keeps_addresses = is_physical;
            let mut frames = HashMap::new();
            for (space, page) in touches {
                let key = (if is_physical { 0 } else { space }, page);
                let Ok(frame) = paging.frame_of(AddressSpace(key.0), page) else {
                    prop_assert!(frames.len() == 48 && !frames.contains_key(&key));
                    continue;
                };
                prop_assert!(frame < 48);
                prop_assert_eq!(*frames.entry(key).or_insert(frame), frame);
                prop_assert_eq!(frames.values().filter(|&&other| other == frame).count(), 1);
            }
        }
    }
}
