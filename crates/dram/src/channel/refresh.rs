//! When each rank is due for an all-bank refresh.

use crate::device::{Clock, Spec};
use crate::{DramSettings, Refresh};

#[derive(Debug, Clone)]
pub(super) struct RefreshTimer {
    /// From this clock on, the ranks in `pending` wait for their REF.
    pub due: Clock,
    pending: u32,
    ranks: usize,
    /// Ranks that fall due at once.
    batch: usize,
    /// Clocks from one batch to the next.
    step: Clock,
}

impl RefreshTimer {
    pub fn new(settings: &DramSettings, spec: &Spec) -> Self {
        let ranks = settings.ranks;
        let batch = if settings.refresh == Refresh::Together { ranks } else { 1 };
        let step = spec.refi / (ranks / batch) as u64;
        let due = if settings.refresh == Refresh::Off { Clock::MAX } else { step };
        Self { due, pending: (1 << batch) - 1, ranks, batch, step }
    }

    pub fn pending(&self) -> impl Iterator<Item = usize> {
        (0..self.ranks).filter(|rank| self.pending >> rank & 1 != 0)
    }

    pub fn refreshed(&mut self, rank: usize) {
        self.pending &= !(1 << rank);
        if self.pending == 0 {
            self.due += self.step;
            let first = if self.batch == 1 { (rank + 1) % self.ranks } else { 0 };
            self.pending = ((1 << self.batch) - 1) << first;
        }
    }

    /// The next batch falls due after this `share` of a step from `clock`.
    pub fn shift(&mut self, clock: Clock, share: f64) {
        if self.due != Clock::MAX {
            self.due = clock + 1 + (share * self.step as f64) as Clock;
            self.pending = (1 << self.batch) - 1;
        }
    }

    /// Skips whole rounds before `clock` and returns the REFs in them. At least one round is left,
    /// whose commands set the timing limits.
    pub fn skip_towards(&mut self, clock: Clock) -> u64 {
        let round = self.step * (self.ranks / self.batch) as u64;
        let rounds = (clock.saturating_sub(self.due) / round).saturating_sub(1);
        self.due += rounds * round;
        rounds * self.ranks as u64
    }
}
