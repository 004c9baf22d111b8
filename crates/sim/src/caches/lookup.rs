//! An access's way down the levels, with the fills, evictions and invalidations that it causes.

use cipherline_base::{Picos, Ready, Result, SetAssociative};
use cipherline_engine::Line;

use super::{Access, Below, Caches, PrivateLine, SharedLine};

impl Caches {
    /// Looks in the core's level at `depth` and, on a miss, below it.
    #[inline(always)]
    pub(super) fn lookup(
        &mut self,
        depth: usize,
        access: Access,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let Some(level) = self.private[core].get_mut(depth) else {
            return self.lookup_shared(depth, access, start, below);
        };
        let (rank, answered) = (level.rank, below.after(start, Ready::NOW, level.latency));
        self.stats[core].accesses[rank] += u64::from(access.is_demand());
        let (filled, is_new) = match level.lines.touch(level.key(request.line.0, access.offset)) {
            Some(way) => {
                let line = &mut level.lines[way];
                let hit = (
                    below.after(answered, line.filled, Picos::ZERO),
                    std::mem::take(&mut line.is_unused_prefetch),
                );
                if is_store & !line.is_owned {
                    line.is_owned = true;
                    self.take_ownership(core, request.line);
                }
                if hit.1 && !request.is_prefetch {
                    self.note_first_use(request.line, answered, below);
                }
                hit
            }
            None => {
                self.stats[core].misses[rank] += u64::from(access.is_demand());
                if self.hosting.lookout.is_some() {
                    (self.fill_predicting(depth, access, answered, below)?, true)
                } else {
                    (self.fill(depth, access, false, answered, below)?, true)
                }
            }
        };
        self.prefetch(depth, access, is_new, [answered, filled], below)?;
        Ok(filled)
    }

    /// Brings a line that the level at `depth` lacks into it.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        depth: usize,
        access: Access,
        is_unused_prefetch: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let own_key = self.private[core][depth].key(request.line.0, access.offset);
        self.private[core][depth].lines.foresee_insertion(own_key);
        let filled = self.lookup(depth + 1, access, start, below)?;
        // In a tiny last level, the prefetches that followed may have pushed the line out again.
        // They may even have fetched it anew, clean.
        let (key, shared) =
            (request.line.0, self.shared.as_ref().expect("private caches need a shared one"));
        let held = shared.lines.peek(key).map(|way| &shared.lines[way]);
        if let Some(line) = held.or_else(|| self.orphans.get(&key)) {
            let (is_owned, is_orphan) = (is_store && line.is_dirty, held.is_none());
            let line = PrivateLine { filled, is_owned, is_unused_prefetch, is_orphan };
            if let (_, Some((key, victim))) = self.private[core][depth].lines.insert(own_key, line)
                && victim.is_orphan
            {
                let key = key >> self.private[core][depth].part_bits;
                self.lose_copy(core, key, start, below)?;
            }
        }
        Ok(filled)
    }

    #[inline(never)]
    fn lookup_shared(
        &mut self,
        depth: usize,
        access: Access,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let shared = self.shared.as_mut().expect("private caches need a shared one");
        let (rank, answered) = (shared.rank, below.after(start, Ready::NOW, shared.latency));
        self.stats[core].accesses[rank] += u64::from(access.is_demand());
        // Another core's copy answers as quickly as the last level would.
        let held = match shared.lines.touch(request.line.0) {
            Some(way) => Some(&mut shared.lines[way]),
            None => self.orphans.get_mut(&request.line.0),
        };
        let (filled, is_new) = match held {
            Some(line) => {
                let others = line.sharers & !(1 << core);
                line.sharers |= 1 << core;
                if !request.is_prefetch && std::mem::take(&mut line.awaits_demand) {
                    below.note_demand(request.line, true);
                    below.await_prefetch(request.line, answered, line.filled);
                }
                let hit = (
                    below.after(answered, line.filled, Picos::ZERO),
                    std::mem::take(&mut line.is_unused_prefetch),
                );
                if is_store {
                    self.take_ownership(core, request.line);
                } else if line.is_dirty {
                    self.disown(request.line.0, others);
                }
                hit
            }
            None => {
                self.stats[core].walk_misses += u64::from(request.is_walk);
                self.stats[core].misses[rank] += u64::from(access.is_demand());
                (self.fill_shared(access, false, answered, below)?, true)
            }
        };
        self.prefetch(depth, access, is_new, [answered, filled], below)?;
        Ok(filled)
    }

    pub(super) fn fill_shared(
        &mut self,
        access: Access,
        is_unused_prefetch: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        self.shared.iter().for_each(|shared| shared.lines.foresee_insertion(request.line.0));
        self.stats[core].reads += 1;
        self.stats[core].prefetches += u64::from(request.is_prefetch);
        if !request.is_prefetch {
            below.note_demand(request.line, false);
        }
        let filled = below.read(request, start)?;
        let line = SharedLine {
            filled,
            sharers: 1 << core,
            virtual_line: request.virtual_line,
            space: request.space,
            is_dirty: is_store,
            awaits_demand: request.is_prefetch,
            is_unused_prefetch,
            is_lodger: false,
        };
        self.place(Some(core), (request.line.0, line), start, below)?;
        Ok(filled)
    }

    /// Marks a line dirty, and takes it from every other core.
    fn take_ownership(&mut self, core: usize, line: Line) {
        let held = self.on_chip(line.0).expect("the directory has every cached line");
        let others = std::mem::replace(&mut held.sharers, 1 << core) & !(1 << core);
        held.is_dirty = true;
        self.drop_copies(line.0, others);
    }

    /// The next store by any of these `cores` must tell the directory again.
    #[inline]
    pub(super) fn disown(&mut self, key: u64, cores: u64) {
        self.for_each_copy(key, cores, |lines, key| {
            lines.peek(key).into_iter().for_each(|way| lines[way].is_owned = false)
        });
    }

    #[inline]
    pub(super) fn drop_copies(&mut self, key: u64, cores: u64) {
        self.for_each_copy(key, cores, |lines, key| _ = lines.remove(key));
    }

    /// `visit` gets each private cache of these `cores`, with each key that a part of the line has there.
    #[inline]
    pub(super) fn for_each_copy(
        &mut self,
        key: u64,
        mut cores: u64,
        mut visit: impl FnMut(&mut SetAssociative<PrivateLine>, u64),
    ) {
        while cores != 0 {
            for level in &mut self.private[cores.trailing_zeros() as usize] {
                let parts = key << level.part_bits..(key + 1) << level.part_bits;
                parts.for_each(|part| visit(&mut level.lines, part));
            }
            cores &= cores - 1;
        }
    }
}
