//! An access on its way in: through the TLB, then to the caches or past them.

use cipherline_base::{Picos, Ready, Result};
use cipherline_engine::Line;
use cipherline_workload::{Kind, Record};

use super::{Access, Below, Caches, Errand, Origin, request_for};

impl Caches {
    /// Makes a load, a store or a write-back from `start`. Returns when its data is at the core.
    #[inline(always)]
    pub fn access(
        &mut self,
        origin: Origin,
        record: &Record,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        // A filtered trace lacks the hits that would keep caches and TLB warm.
        let (request, start) = if origin.filtered {
            (self.bypass(origin, record)?, start)
        } else {
            let virtual_line = record.address >> self.line_shift;
            let (line, start) = self.translate(origin, virtual_line, start, below)?;
            let mut request = request_for(line, origin.space, virtual_line);
            if self.has_caches() {
                request.is_tracked = self.is_tracked;
                let access = Access {
                    core: origin.core,
                    request,
                    pc: record.pc,
                    is_store: record.kind != Kind::Load,
                };
                return self.lookup(0, access, start, below);
            }
            self.stats[origin.core].count_uncached(record);
            (request, start)
        };
        if record.kind == Kind::Load {
            below.read(request, start)
        } else {
            below.post(Errand::Write, request, start).map(|()| Ready::NOW)
        }
    }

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
        tlb.insert(page, frame, self.paging.size_shift(frame), walked);
        Ok((self.paging.line_in(frame, line), walked))
    }
}
