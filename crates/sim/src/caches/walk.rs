//! An address on its way through the TLBs and, on a miss, through the page tables.
//!
//! A walk reads its entries as loads do, so they compete for the caches and are protected like any
//! data. It sets no accessed or dirty bits.

use cipherline_base::{Picos, Ready, Result};
use cipherline_engine::Line;

use super::{Access, Below, Caches, Origin, request_for};
use crate::paging::{Descent, Table};

impl Caches {
    /// The physical line of a virtual one, and when it is known.
    #[inline(always)]
    pub(super) fn translate<B: Below>(
        &mut self,
        origin: Origin,
        line: u64,
        start: Ready,
        below: &mut B,
    ) -> Result<(Line, Ready)> {
        let Some(tlb) = self.tlbs.get_mut(origin.core) else {
            return Ok((self.paging.translate(origin.space, line)?, start));
        };
        let page = line >> self.paging.page_shift();
        let Some(found) = tlb.find(page) else { return self.miss_tlb(origin, line, start, below) };
        let delay = if B::IS_TIMED { tlb.delay_of(found.key) } else { Picos::ZERO };
        Ok((self.paging.line_in(found.frame, line), below.after(start, found.walked, delay)))
    }

    /// The tables that map the virtual `line` to the `physical` one.
    #[inline]
    pub(super) fn descents(&self, line: u64, physical: Line) -> (Descent, Option<Descent>) {
        let huge = self.paging.size_shift(physical.0 >> self.paging.page_shift());
        let (address, page_bits) = (line << self.line_shift, self.paging.page_bits() + huge);
        (Descent { table: Table::Guest, address, page_bits }, self.in_host(physical))
    }

    #[inline]
    fn in_host(&self, line: Line) -> Option<Descent> {
        let address = line.0 << self.line_shift;
        Some(Descent { table: Table::Host, address, page_bits: self.host_page_bits? })
    }

    #[inline(never)]
    fn miss_tlb<B: Below>(
        &mut self,
        origin: Origin,
        line: u64,
        start: Ready,
        below: &mut B,
    ) -> Result<(Line, Ready)> {
        let (core, page) = (origin.core, line >> self.paging.page_shift());
        self.stats[core].tlb_misses += 1;
        let frame = self.paging.frame_of(origin.space, page)?;
        let (physical, size_shift) =
            (self.paging.line_in(frame, line), self.paging.size_shift(frame));
        let key = self.tlbs[core].key_of(page, size_shift);
        let delay = if B::IS_TIMED { self.tlbs[core].delay_of(key) } else { Picos::ZERO };
        let walked = if self.walkers.is_empty() {
            below.after(start, Ready::NOW, delay + self.tlb_penalty)
        } else {
            // Walkers are given out in program order, so one that had to wait for its address
            // would hold up younger walks that could go first.
            let has_walker = B::IS_TIMED && below.time_of(start).is_some();
            let free = if has_walker { self.walkers[core].take(below) } else { Ready::NOW };
            let missed = below.after(start, Ready::NOW, delay);
            let start = below.after(missed, free, Picos::ZERO);
            let (guest, host) = self.descents(line, physical);
            let mapped = self.descend(origin, guest, start, below)?;
            let walked = self.descend_host(origin, host, mapped, below)?;
            if has_walker {
                self.walkers[core].give_back(walked);
            }
            walked
        };
        self.tlbs[core].insert(key, frame.wrapping_sub(page), walked);
        Ok((physical, walked))
    }

    fn descend(
        &mut self,
        origin: Origin,
        descent: Descent,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let (first, known) = self.walkers[origin.core].resume(descent);
        let mut ready = below.after(start, known, Picos::ZERO);
        for level in (descent.leaf()..=first).rev() {
            let (line, virtual_line) = self.paging.entry_line(origin.space, descent, level)?;
            // The root's register and the walk caches hold addresses that the host has mapped.
            if descent.table == Table::Guest && level < first {
                ready = self.descend_host(origin, self.in_host(line), ready, below)?;
            }
            let mut request = request_for(line, origin.space, virtual_line);
            request.is_walk = true;
            self.stats[origin.core].walk_reads += 1;
            ready = if self.has_caches() {
                request.is_tracked = self.hosting.is_tracked;
                let access =
                    Access { core: origin.core, request, pc: 0, offset: 0, is_store: false };
                self.lookup(0, access, ready, below)?
            } else {
                self.stats[origin.core].reads += 1;
                self.stats[origin.core].walk_misses += 1;
                below.read(request, ready)?
            };
            if level > descent.leaf() {
                self.walkers[origin.core].remember(descent, level, ready);
            }
        }
        Ok(ready)
    }

    #[inline]
    fn descend_host(
        &mut self,
        origin: Origin,
        descent: Option<Descent>,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Some(descent) = descent else { return Ok(start) };
        let (page, nested) = (descent.entry(descent.leaf()), &mut self.walkers[origin.core].nested);
        if let Some(way) = nested.touch(page) {
            return Ok(below.after(start, nested[way], Picos::ZERO));
        }
        let mapped = self.descend(origin, descent, start, below)?;
        self.walkers[origin.core].nested.insert(page, mapped);
        Ok(mapped)
    }
}
