//! Two-level prediction's range for each line, and the table that caches some pages' ranges.
//!
//! The paper stores a range for every line and charges nothing for a miss in the table (section
//! 7.2). Nor do we, but the hit rate says how much rests on that.

use cipherline_base::{Result, SetAssociative, Size, saved};

use super::settings::PredictSettings;
use crate::share;

/// The most lines in a page.
const PAGE_LINES: usize = 128;

pub(super) struct Ranges {
    /// [`PAGE_LINES`] for each page.
    stored: Vec<u8>,
    table: SetAssociative<()>,
    /// Numbers in a range.
    width: u64,
    bits: u32,
    lookups: u64,
    hits: u64,
}

saved!(Ranges { stored, table; skip width, bits, lookups, hits });

impl Ranges {
    pub fn new(settings: &PredictSettings) -> Result<Self> {
        Ok(Self {
            stored: Vec::new(),
            table: SetAssociative::new(settings.range_entries, settings.range_entries)?,
            width: settings.depth + 1,
            bits: settings.range_bits,
            lookups: 0,
            hits: 0,
        })
    }

    /// How far above its root the range of a line that is being read begins.
    #[inline]
    pub fn look_up(&mut self, page: usize, offset: usize) -> u64 {
        self.lookups += 1;
        self.hits += u64::from(self.load(page));
        u64::from(self.of(page)[offset]) * self.width
    }

    /// Brings a page into the table, and says whether it was there.
    #[inline]
    pub fn load(&mut self, page: usize) -> bool {
        let is_held = self.table.touch(page as u64).is_some();
        if !is_held {
            self.table.insert(page as u64, ());
        }
        is_held
    }

    /// Notes a line's `distance` from its root.
    #[inline]
    pub fn set(&mut self, page: usize, offset: usize, distance: u64) {
        self.of(page)[offset] = (distance / self.width).min((1 << self.bits) - 1) as u8;
    }

    pub fn clear_page(&mut self, page: usize) {
        self.of(page).fill(0);
    }

    pub fn clear(&mut self) {
        self.stored.clear();
        self.table.drain().for_each(drop);
    }

    /// The table's storage on the chip.
    pub fn size(&self, page_lines: usize) -> Size {
        Size((self.table.capacity() * page_lines * self.bits as usize).div_ceil(8) as u64)
    }

    pub fn hit_rate(&self) -> Option<f64> {
        share(self.hits, self.lookups)
    }

    pub fn reset_stats(&mut self) {
        (self.lookups, self.hits) = (0, 0);
    }

    #[inline]
    fn of(&mut self, page: usize) -> &mut [u8] {
        let end = (page + 1) * PAGE_LINES;
        if self.stored.len() < end {
            self.stored.resize(end, 0);
        }
        &mut self.stored[end - PAGE_LINES..end]
    }
}
