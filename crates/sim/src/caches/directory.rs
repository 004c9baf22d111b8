//! The record of every line on the chip: in the last level or, if that is not inclusive, above it.
//!
//! A line that the last level gives up while a private cache holds it is an *orphan*. When its last
//! copy goes, it returns to the last level if it is dirty, and otherwise leaves the chip.

use cipherline_base::{Ready, Result};

use super::{Below, Caches, SharedLine};

impl Caches {
    #[inline(always)]
    pub(super) fn on_chip(&mut self, key: u64) -> Option<&mut SharedLine> {
        let lines = &mut self.shared.as_mut()?.lines;
        match lines.peek(key) {
            Some(way) => Some(&mut lines[way]),
            None => self.orphans.get_mut(&key),
        }
    }

    /// Its private copies are the caller's to remove.
    pub(super) fn take_off_chip(&mut self, key: u64) -> Option<SharedLine> {
        self.shared.as_mut()?.lines.remove(key).or_else(|| self.orphans.remove(&key))
    }

    #[inline(always)]
    pub(super) fn take_orphan(&mut self, key: u64) -> Option<SharedLine> {
        if self.orphans.is_empty() { None } else { self.orphans.remove(&key) }
    }

    /// Gives a line a place in the last level, for which `core` is charged any write-back.
    #[inline(always)]
    pub(super) fn place(
        &mut self,
        core: Option<usize>,
        (key, line): (u64, SharedLine),
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let shared = &mut self.shared.as_mut().expect("private caches need a shared one").lines;
        match shared.insert(key, line).1 {
            Some((key, victim)) if self.release_copies(key, victim.sharers) => {
                self.orphans.insert(key, victim);
                Ok(())
            }
            Some((key, victim)) => {
                self.send_off(core.unwrap_or(victim.first_sharer()), key, &victim, start, below)
            }
            None => Ok(()),
        }
    }

    /// Hears that the last level has given up a line. Says whether any copy outlives that.
    #[inline(always)]
    pub(super) fn release_copies(&mut self, key: u64, sharers: u64) -> bool {
        if self.is_inclusive {
            self.drop_copies(key, sharers);
            return false;
        }
        let mut is_held = false;
        self.for_each_copy(key, sharers, |lines, key| {
            if let Some(way) = lines.peek(key) {
                (lines[way].is_orphan, is_held) = (true, true);
            }
        });
        is_held
    }

    /// Hears that a private cache has given up what may be an orphan.
    #[inline(never)]
    pub(super) fn lose_copy(
        &mut self,
        core: usize,
        key: u64,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let Some(sharers) = self.orphans.get(&key).map(|line| line.sharers) else { return Ok(()) };
        if self.release_copies(key, sharers) {
            return Ok(());
        }
        let line = self.orphans.remove(&key).expect("it was there before");
        if line.is_dirty {
            self.place(Some(core), (key, SharedLine { sharers: 1 << core, ..line }), start, below)
        } else {
            self.send_off(core, key, &line, start, below)
        }
    }
}
