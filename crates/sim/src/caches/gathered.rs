//! A line that a core's non-temporal stores have begun.

use cipherline_base::saved;

#[derive(Clone, Copy, Default)]
pub(super) struct Gathered {
    pub virtual_line: u64,
    /// A bit for each byte that has been stored.
    halves: [u64; 2],
}

saved!(Gathered { virtual_line, halves });

impl Gathered {
    pub fn new(virtual_line: u64) -> Self {
        Self { virtual_line, halves: [0; 2] }
    }

    pub fn store(&mut self, first: u32, size: u32) {
        let bits = ((1u128 << size) - 1) << first;
        self.halves[0] |= bits as u64;
        self.halves[1] |= (bits >> 64) as u64;
    }

    pub fn bytes(&self) -> u32 {
        self.halves.iter().map(|half| half.count_ones()).sum()
    }
}
