//! Translation through a core's TLB. A hit on a walk still under way waits for it.

use cipherline_base::{Picos, Ready, Result, saved};
use cipherline_engine::Line;

use super::{Below, Caches, Origin};

#[derive(Default)]
pub(super) struct Translation {
    pub(super) frame: u64,
    walked: Ready,
}

saved!(Translation { frame, walked });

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
        if let Some(way) = tlb.touch(page) {
            let Translation { frame, walked } = tlb[way];
            return Ok((self.paging.line_in(frame, line), below.after(start, walked, Picos::ZERO)));
        }
        self.stats[origin.core].tlb_misses += 1;
        let frame = self.paging.frame_of(origin.space, page)?;
        let walked = below.after(start, Ready::NOW, self.tlb_penalty);
        tlb.insert(page, Translation { frame, walked });
        Ok((self.paging.line_in(frame, line), walked))
    }
}
