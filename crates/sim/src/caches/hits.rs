//! A short cut for untimed runs, most of whose accesses hit in the TLB and the first cache and
//! change nothing else.

use cipherline_base::SetAssociative;
use cipherline_workload::{Kind, Record};

use super::tlb::Found;
use super::{Caches, Origin, PrivateLine, Tlb};

/// One core's TLB and first cache.
pub(crate) struct Hits<'a> {
    tlb: &'a mut Tlb,
    lines: &'a mut SetAssociative<PrivateLine>,
    accesses: &'a mut u64,
    line_shift: u32,
    page_shift: u32,
}

impl Caches {
    /// The short cut, unless a prefetcher must see hits or there is nothing to hit in.
    #[inline]
    pub fn hits(&mut self, origin: Origin) -> Option<Hits<'_>> {
        let level = self.private[origin.core].first_mut().filter(|_| !origin.filtered)?;
        self.prefetchers[origin.core][0].is_empty().then_some(Hits {
            tlb: self.tlbs.get_mut(origin.core)?,
            lines: &mut level.lines,
            accesses: &mut self.stats[origin.core].accesses[level.rank],
            line_shift: level.line_shift,
            page_shift: self.paging.page_shift() + level.part_bits,
        })
    }
}

impl Hits<'_> {
    /// Makes the access if it is a plain hit. If not, it has at most touched what the full way
    /// will touch again.
    #[inline(always)]
    pub fn take(&mut self, record: &Record) -> bool {
        let line = record.address >> self.line_shift;
        let Some(Found { frame, .. }) = self.tlb.find(line >> self.page_shift) else {
            return false;
        };
        let line = frame << self.page_shift | line & ((1 << self.page_shift) - 1);
        let Some(way) = self.lines.touch_again(line) else { return false };
        let is_plain = self.lines[way].is_owned | (record.kind == Kind::Load);
        *self.accesses += u64::from(is_plain);
        is_plain
    }
}
