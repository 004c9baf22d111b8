//! The time-out row policy: the row unused for longest is the next to close.

use super::chain::Chain;
use crate::address_map::BankId;
use crate::device::Clock;

#[derive(Debug, Clone)]
pub(super) struct Timeouts {
    timeout: Clock,
    by_last_use: Chain,
    expiries: Box<[Clock; 256]>,
}

impl Timeouts {
    pub fn new(timeout: Clock) -> Self {
        Self { timeout, by_last_use: Chain::new(256), expiries: Box::new([0; 256]) }
    }

    #[inline]
    pub fn first(&self) -> Option<(BankId, Clock)> {
        let bank = BankId(self.by_last_use.oldest()? as u8);
        Some((bank, self.expiries[bank.index()]))
    }

    #[inline]
    pub fn restart(&mut self, bank: BankId, clock: Clock) {
        self.cancel(bank);
        self.by_last_use.push(bank.0.into());
        self.expiries[bank.index()] = clock + self.timeout;
    }

    #[inline]
    pub fn cancel(&mut self, bank: BankId) {
        self.by_last_use.remove(bank.0.into());
    }
}
