//! The choice between counter mode and counterless writes, by the traffic of each epoch.

use cipherline_base::{Picos, saved};

pub(super) struct Switch {
    epoch: Picos,
    threshold: u64,
    epoch_ends: Picos,
    transfers_at_start: u64,
    was_busy: bool,
}

saved!(Switch { epoch_ends, transfers_at_start, was_busy; skip epoch, threshold });

impl Switch {
    /// `threshold` is the number of transfers in an epoch above which memory counts as busy.
    pub fn new(epoch: Picos, threshold: u64) -> Self {
        Self { epoch, threshold, epoch_ends: epoch, transfers_at_start: 0, was_busy: false }
    }

    /// Whether the last epoch, or this one so far, is over the threshold, given all `transfers`
    /// until `now`. Every request must ask, so that transfers fall into their own epochs.
    #[inline]
    pub fn is_busy(&mut self, now: Picos, transfers: u64) -> bool {
        if now >= self.epoch_ends {
            let idle_epochs = (now - self.epoch_ends).0 / self.epoch.0;
            self.was_busy =
                idle_epochs == 0 && transfers - self.transfers_at_start > self.threshold;
            self.epoch_ends += self.epoch * (idle_epochs + 1);
            self.transfers_at_start = transfers;
        }
        self.was_busy || transfers - self.transfers_at_start > self.threshold
    }
}
