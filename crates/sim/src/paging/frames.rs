//! Which frames of physical memory are in use.

use cipherline_base::saved;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(super) struct Frames {
    pub count: u64,
    pub used: u64,
    /// A sparse bitmap.
    words: FxHashMap<u64, u64>,
    /// No frame below it is free.
    lowest: u64,
}

saved!(Frames { used, words, lowest; skip count });

impl Frames {
    pub fn new(count: u64) -> Self {
        Self { count, used: 0, words: FxHashMap::default(), lowest: 0 }
    }

    pub fn is_free(&self, frame: u64) -> bool {
        self.words.get(&(frame / 64)).is_none_or(|word| word >> (frame % 64) & 1 == 0)
    }

    /// Marks a frame as used, and says whether it was free.
    #[inline]
    pub fn take(&mut self, frame: u64) -> bool {
        let (word, bit) = (self.words.entry(frame / 64).or_default(), 1 << (frame % 64));
        let was_free = *word & bit == 0;
        *word |= bit;
        self.used += u64::from(was_free);
        was_free
    }

    /// Takes the lowest free frame, of which there must be one.
    pub fn take_lowest(&mut self) -> u64 {
        while !self.take(self.lowest) {
            self.lowest += 1;
        }
        self.lowest
    }
}
