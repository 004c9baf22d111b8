//! How lines leave the last level: pushed out by a fill or by a scheme's metadata, or flushed.

use cipherline_base::{Picos, Ready, Result};
use cipherline_engine::{Line, Request};

use super::{Below, Caches, Errand, SharedLine, request_for};

impl Caches {
    /// Writes back and drops every dirty line, if the period for that is over.
    #[inline]
    pub fn flush_if_due(&mut self, now: Picos, below: &mut impl Below) -> Result<()> {
        if now < self.next_flush { Ok(()) } else { self.flush(now, below) }
    }

    #[cold]
    fn flush(&mut self, now: Picos, below: &mut impl Below) -> Result<()> {
        self.next_flush = self.flush_period.map_or(Picos::NEVER, |period| now + period);
        let Some(shared) = &self.shared else { return Ok(()) };
        let mut orphans = Vec::from_iter(self.orphans.iter().map(|(&key, line)| (key, line)));
        orphans.sort_unstable_by_key(|orphan| orphan.0);
        let all = shared.lines.iter().chain(orphans);
        let keys: Vec<_> = all.filter(|(_, line)| line.is_dirty).map(|(key, _)| key).collect();
        let dirty: Vec<_> =
            keys.into_iter().filter_map(|key| Some((key, self.take_off_chip(key)?))).collect();
        dirty.iter().try_for_each(|(key, line)| {
            self.evict(line.first_sharer(), *key, line, Ready::NOW, below)
        })
    }

    /// Takes a `victim` from the private levels too, and tells the engine.
    pub(super) fn evict(
        &mut self,
        core: usize,
        key: u64,
        victim: &SharedLine,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        self.drop_copies(key, victim.sharers);
        self.send_off(core, key, victim, start, below)
    }

    /// Tells the engine of a `victim` that no cache holds any more.
    #[inline]
    pub(super) fn send_off(
        &mut self,
        core: usize,
        key: u64,
        victim: &SharedLine,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let Some((errand, request)) = self.farewell(key, victim) else { return Ok(()) };
        self.stats[core].writes += u64::from(victim.is_dirty);
        let start = below.after(start, victim.filled, Picos::ZERO);
        below.post(errand, request, start)
    }

    /// What the engine is to hear of it, if anything.
    #[inline(always)]
    pub(super) fn farewell(&mut self, key: u64, victim: &SharedLine) -> Option<(Errand, Request)> {
        if !(victim.is_dirty | victim.is_lodger | self.hosting.reports_evictions) {
            return None;
        }
        self.lodgers.count -= u64::from(victim.is_lodger);
        let mut request = request_for(Line(key), victim.space, victim.virtual_line);
        request.is_tracked = self.hosting.is_tracked;
        Some((if victim.is_dirty { Errand::Write } else { Errand::Evict }, request))
    }
}

impl SharedLine {
    /// The core to count a write-back for when no core's miss caused it.
    pub(super) fn first_sharer(&self) -> usize {
        self.sharers.trailing_zeros() as usize % 64
    }
}
