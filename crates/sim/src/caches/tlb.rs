//! Translation through a core's TLB. A hit on a walk still under way waits for it.

use cipherline_base::{Picos, Ready, Result, SetAssociative, saved};
use cipherline_engine::Line;

use super::{Below, Caches, Origin};

/// Above every page number. It tells the key of a huge page from that of a small one.
const HUGE: u64 = 1 << 60;

/// Small and huge pages share its entries.
pub(super) struct Tlb {
    entries: SetAssociative<Translation>,
    /// Pages in a huge one, as a power of two, if there are any.
    huge_shift: Option<u32>,
}

saved!(Tlb { entries; skip huge_shift });

#[derive(Clone, Copy, Default)]
struct Translation {
    /// A frame's number less its page's, which is the same all over a huge page.
    distance: u64,
    walked: Ready,
}

saved!(Translation { distance, walked });

impl Tlb {
    pub fn new(entries: usize, ways: usize, huge_shift: Option<u32>) -> Result<Self> {
        Ok(Self { entries: SetAssociative::new(entries, ways)?, huge_shift })
    }

    /// The frame of `page`, and when its walk ends.
    #[inline(always)]
    pub fn find(&mut self, page: u64) -> Option<(u64, Ready)> {
        let way = match self.entries.touch_again(page) {
            Some(way) => way,
            None => self.entries.touch(page >> self.huge_shift? | HUGE)?,
        };
        let Translation { distance, walked } = self.entries[way];
        Some((page.wrapping_add(distance), walked))
    }
}

impl Caches {
    #[inline(always)]
    pub(super) fn translate(
        &mut self,
        origin: Origin,
        line: u64,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<(Line, Ready)> {
        let Some(tlb) = self.tlbs.get_mut(origin.core) else {
            return Ok((self.paging.translate(origin.space, line)?, start));
        };
        let page = line >> self.paging.page_shift();
        if let Some((frame, walked)) = tlb.find(page) {
            return Ok((self.paging.line_in(frame, line), below.after(start, walked, Picos::ZERO)));
        }
        self.stats[origin.core].tlb_misses += 1;
        let frame = self.paging.frame_of(origin.space, page)?;
        let walked = below.after(start, Ready::NOW, self.tlb_penalty);
        let key = match self.paging.size_shift(frame) {
            0 => page,
            shift => page >> shift | HUGE,
        };
        tlb.entries.insert(key, Translation { distance: frame.wrapping_sub(page), walked });
        Ok((self.paging.line_in(frame, line), walked))
    }
}
