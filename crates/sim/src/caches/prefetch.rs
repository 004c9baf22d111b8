//! Shows each level's accesses to its prefetchers, and fetches what they ask for.

use cipherline_base::{Ready, Result};
use cipherline_engine::Line;

use super::{Access, Below, Caches};
use crate::prefetchers::Observation;

impl Caches {
    #[inline(always)]
    pub(super) fn prefetch(
        &mut self,
        depth: usize,
        access: Access,
        is_new: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let first = self.distances.len();
        for prefetcher in &mut self.prefetchers[access.core][depth] {
            prefetcher.observe(
                Observation { line: access.request.line, pc: access.pc, is_new },
                &mut self.distances,
            );
        }
        if self.distances.len() == first {
            Ok(())
        } else {
            self.issue_prefetches(depth, access, first, start, below)
        }
    }

    /// Deeper levels add their own distances behind these, and take them off again.
    #[inline(never)]
    fn issue_prefetches(
        &mut self,
        depth: usize,
        trigger: Access,
        first: usize,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        for at in first..self.distances.len() {
            let key = trigger.request.line.0.wrapping_add_signed(self.distances[at]);
            if (key ^ trigger.request.line.0) >> self.paging.page_shift() != 0 {
                continue;
            }
            let mut access = Access { is_store: false, ..trigger };
            (access.request.line, access.request.is_prefetch) = (Line(key), true);
            access.request.virtual_line =
                trigger.request.virtual_line.wrapping_add_signed(self.distances[at]);
            match (self.private[access.core].get(depth), &self.shared) {
                (Some(level), _) if level.lines.peek(key).is_none() => {
                    self.fill(depth, access, true, start, below)?
                }
                (None, Some(level)) if level.lines.peek(key).is_none() => {
                    self.fill_shared(access, true, start, below)?
                }
                _ => continue,
            };
        }
        self.distances.truncate(first);
        Ok(())
    }
}
