//! Stride prefetching: an instruction that took the same step between lines twice will again.

use cipherline_base::saved;
use cipherline_base::settings::Settings;

use super::prefetcher::{Observation, Prefetcher};

const ENTRIES: usize = 64;

struct Stride {
    degree: i64,
    table: [Entry; ENTRIES],
}

saved!(Stride { table; skip degree });

#[derive(Clone, Copy, Default)]
struct Entry {
    owner: u64,
    line: u64,
    stride: i64,
}

saved!(Entry { owner, line, stride });

pub(super) fn make(degree: u64, _: &Settings) -> Box<dyn Prefetcher> {
    Box::new(Stride { degree: degree as i64, table: [Entry::default(); ENTRIES] })
}

impl Prefetcher for Stride {
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>) {
        // Where a trace names no instructions, streams are told apart by their 4 KiB region.
        let owner = if access.pc == 0 { !(access.line.0 >> 6) } else { access.pc.into() };
        let entry = &mut self.table[(owner.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as usize];
        let stride =
            if entry.owner == owner { access.line.0.wrapping_sub(entry.line) as i64 } else { 0 };
        if entry.owner == owner && stride == 0 {
            return;
        }
        if stride != 0 && stride == entry.stride {
            distances.extend((1..=self.degree).map(|ahead| ahead * stride));
        }
        *entry = Entry { owner, line: access.line.0, stride };
    }
}
