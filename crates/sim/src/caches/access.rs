//! An access on its way in: through the TLB, then to the caches or past them.

use cipherline_base::{Ready, Result};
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
                request.is_tracked = self.hosting.is_tracked;
                let access = Access {
                    core: origin.core,
                    request,
                    pc: record.pc,
                    offset: (record.address - (virtual_line << self.line_shift)) as u8,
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
}
