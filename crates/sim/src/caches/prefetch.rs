//! Shows each level's accesses to its prefetchers, and fetches what they ask for and the engine allows.

use cipherline_base::{Ready, Result};
use cipherline_engine::{Line, Verdict};

use super::{Access, Below, Caches, Errand};
use crate::prefetchers::Observation;

impl Caches {
    /// The access was answered at `start` and has its data at `filled`.
    #[inline(always)]
    pub(super) fn prefetch(
        &mut self,
        depth: usize,
        access: Access,
        is_new: bool,
        times: [Ready; 2],
        below: &mut impl Below,
    ) -> Result<()> {
        if self.prefetchers[access.core][depth].is_empty() || access.request.is_walk {
            return Ok(());
        }
        self.show_prefetchers(depth, access, is_new, times, below)
    }

    fn show_prefetchers(
        &mut self,
        depth: usize,
        access: Access,
        is_new: bool,
        [start, filled]: [Ready; 2],
        below: &mut impl Below,
    ) -> Result<()> {
        let prefetchers = &mut self.prefetchers[access.core][depth];
        while let Some(queue) = &mut prefetchers.on_their_way
            && let Some(&(_, trigger, was_prefetch)) =
                queue.front().filter(|oldest| below.has_come(oldest.0, start))
        {
            queue.pop_front();
            prefetchers
                .all
                .iter_mut()
                .for_each(|prefetcher| prefetcher.arrive(trigger, was_prefetch));
        }
        let first = self.distances.len();
        for prefetcher in &mut prefetchers.all {
            prefetcher.observe(
                Observation { line: access.request.line, pc: access.pc, is_new },
                &mut self.distances,
            );
        }
        if self.distances.len() > first {
            return self.issue_prefetches(depth, access, first, [start, filled], below);
        }
        if is_new {
            prefetchers.expect(filled, access.request.line, false);
        }
        Ok(())
    }

    /// Tells the engine of a demand for a line that a prefetch may have brought from memory.
    #[inline]
    pub(super) fn note_first_use(&mut self, line: Line, asked: Ready, below: &mut impl Below) {
        if let Some(held) = self.on_chip(line.0)
            && std::mem::take(&mut held.awaits_demand)
        {
            below.note_demand(line, true);
            below.await_prefetch(line, asked, held.filled);
        }
    }

    /// Deeper levels add their own distances behind these, and take them off again.
    #[inline(never)]
    fn issue_prefetches(
        &mut self,
        depth: usize,
        trigger: Access,
        first: usize,
        [start, filled]: [Ready; 2],
        below: &mut impl Below,
    ) -> Result<()> {
        for at in first..self.distances.len() {
            let key = trigger.request.line.0.wrapping_add_signed(self.distances[at]);
            let private = self.private[trigger.core].get(depth);
            let is_private = private.is_some();
            if !self.paging.share_a_page(trigger.request.line, Line(key))
                || private
                    .is_some_and(|level| level.lines.peek(level.key(key, trigger.offset)).is_some())
            {
                continue;
            }
            let mut access = Access { is_store: false, ..trigger };
            (access.request.line, access.request.is_prefetch) = (Line(key), true);
            access.request.virtual_line =
                trigger.request.virtual_line.wrapping_add_signed(self.distances[at]);
            let is_cached = self.on_chip(key).is_some();
            let verdict =
                if is_cached { Verdict::FetchAll } else { below.judge_prefetch(Line(key)) };
            // One that is held back counts as arriving with its trigger, so that learning goes on.
            let arrival = match verdict {
                Verdict::FetchAll if is_private => self.fill(depth, access, true, start, below)?,
                Verdict::FetchAll if is_cached => continue,
                Verdict::FetchAll => self.fill_shared(access, true, start, below)?,
                Verdict::NodesOnly => {
                    below.post(Errand::FetchNodes, access.request, start).map(|()| filled)?
                }
                Verdict::Drop => filled,
            };
            self.prefetchers[trigger.core][depth].expect(arrival, trigger.request.line, true);
        }
        self.distances.truncate(first);
        Ok(())
    }
}
