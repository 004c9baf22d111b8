//! FR-FCFS without a scan of the queues.
//!
//! The best PRE, each rank's best ACT and the best column command are remembered. A new candidate
//! is compared with the remembered one. A kind is searched again, over the banks that have such
//! work, only when its best has issued, has been delayed or has slipped into the past.

use super::Channel;
use super::candidate::{Candidate, Claim, Command, Priority};
use crate::address_map::BankId;

/// The best command of each kind for the queue being served.
#[derive(Debug, Clone)]
pub(super) struct Best {
    pub precharge: Candidate,
    pub activate: Candidate,
    pub activate_in_rank: [Candidate; 8],
    pub column: Candidate,
}

impl Best {
    pub const STALE: Self = Self {
        precharge: Candidate::STALE,
        activate: Candidate::STALE,
        activate_in_rank: [Candidate::STALE; 8],
        column: Candidate::STALE,
    };
}

impl Channel {
    /// The command that issues next unless a request arrives first.
    #[inline]
    pub(super) fn choose(&mut self) -> Candidate {
        let (floor, direction) = (self.timing.floor, self.drain.direction);
        if self.best.precharge.clock() < floor {
            self.best.precharge = self.search_precharges();
        }
        if self.best.activate.clock() < floor {
            self.best.activate = self.search_activates();
        }
        if self.best.column.clock() < floor {
            self.best.column = self.search_columns(direction, u32::MAX);
            if self.queues.openers[direction ^ 1] > 0 {
                self.best.column = self.best.column.or(self.search_columns(direction ^ 1, 0));
            }
        }
        let mut choice = self.best.precharge.or(self.best.activate).or(self.best.column);
        if let Some(request) = self.queues.capped_oldest(direction) {
            let (bank, command) = (request.bank, Command::column(direction));
            let claim = Claim::new(Priority::Capped, request.sequence, command, bank);
            choice = choice.or(claim.at(self.earliest_column(bank, direction)));
        }
        if let Some(timeouts) = &self.timeouts
            && let Some((bank, expiry)) = timeouts.first()
        {
            let claim = Claim::new(Priority::Timeout, 0, Command::Precharge, bank);
            choice = choice.or(claim.at(expiry.max(self.timing.earliest_precharge(bank))));
        }
        if choice.clock() < self.refresh.due { choice } else { self.choose_for_refresh() }
    }

    /// A waiting REF stalls both queues. Only openers go on, so that their rows can be closed.
    #[cold]
    fn choose_for_refresh(&self) -> Candidate {
        if self.refresh.due == u64::MAX {
            return Candidate::NONE;
        }
        let mut choice = self.search_columns(0, 0).or(self.search_columns(1, 0));
        for rank in self.refresh.pending().filter(|&rank| self.queues.ranks[rank].held() == 0) {
            let open = BankId::each(rank, self.queues.ranks[rank].open);
            let (command, ready) = match open.map(|bank| self.timing.earliest_precharge(bank)).max()
            {
                Some(ready) => (Command::PrechargeAll, ready),
                None => (Command::Refresh, self.timing.earliest_refresh(rank)),
            };
            let claim = Claim::new(Priority::Normal, rank as u64, command, BankId::new(rank, 0));
            choice = choice.or(claim.at(ready.max(self.refresh.due)));
        }
        choice
    }

    /// Lets a bank's oldest miss compete, if it has one and may act on it.
    #[inline]
    pub(super) fn nominate_miss(&mut self, bank: BankId) {
        let masks = &self.queues.ranks[bank.rank()];
        if masks.misses[self.drain.direction] & !masks.held() & bank.bit() == 0 {
            return;
        }
        if masks.open & bank.bit() != 0 {
            self.best.precharge = self.best.precharge.or(self.precharge_candidate(bank));
        } else {
            let candidate = self.activate_candidate(bank, self.timing.rank_activate(bank.rank()));
            let in_rank = &mut self.best.activate_in_rank[bank.rank()];
            *in_rank = in_rank.or(candidate);
            self.best.activate = self.best.activate.or(candidate);
        }
    }

    /// Lets a bank's opener or oldest hit compete, if it has one that may.
    #[inline]
    pub(super) fn nominate_column(&mut self, bank: BankId) {
        let (masks, direction) = (&self.queues.ranks[bank.rank()], self.drain.direction);
        if (masks.openers[direction] | masks.hits[direction] & !masks.capped) & bank.bit() != 0 {
            let claim = self.queues.column_claims[direction][bank.index()];
            self.best.column = self.best.column.or(claim.at(self.earliest_column(bank, direction)));
        }
    }

    #[inline]
    fn earliest_column(&self, bank: BankId, direction: usize) -> u64 {
        self.timing
            .rank_column(bank.rank(), direction)
            .max(self.timing.bank_column(bank, direction))
    }

    #[inline]
    fn miss_claim(&self, bank: BankId, command: Command) -> Claim {
        let sequence = self.queues.miss_sequences[self.drain.direction & 1][bank.index()];
        Claim::new(Priority::Normal, sequence, command, bank)
    }

    #[inline]
    fn precharge_candidate(&self, bank: BankId) -> Candidate {
        self.miss_claim(bank, Command::Precharge).at(self.timing.earliest_precharge(bank))
    }

    #[inline]
    fn activate_candidate(&self, bank: BankId, rank_ready: u64) -> Candidate {
        self.miss_claim(bank, Command::Activate).at(rank_ready.max(self.timing.bank_activate(bank)))
    }

    #[inline]
    fn search_precharges(&self) -> Candidate {
        let mut best = Candidate::NONE;
        for (rank, masks) in self.queues.ranks[..self.ranks].iter().enumerate() {
            let conflicts = masks.misses[self.drain.direction] & masks.open & !masks.held();
            for bank in BankId::each(rank, conflicts) {
                best = best.or(self.precharge_candidate(bank));
            }
        }
        best
    }

    #[inline]
    fn search_activates(&mut self) -> Candidate {
        let mut best = Candidate::NONE;
        for rank in 0..self.ranks {
            if self.best.activate_in_rank[rank].clock() < self.timing.floor {
                let masks = &self.queues.ranks[rank];
                let ready = self.timing.rank_activate(rank);
                self.best.activate_in_rank[rank] =
                    BankId::each(rank, masks.misses[self.drain.direction] & !masks.open)
                        .map(|bank| self.activate_candidate(bank, ready))
                        .fold(Candidate::NONE, Candidate::or);
            }
            best = best.or(self.best.activate_in_rank[rank]);
        }
        best
    }

    /// The best column command for openers, and for hits in the banks of `hits_allowed`.
    #[inline]
    fn search_columns(&self, direction: usize, hits_allowed: u32) -> Candidate {
        let direction = direction & 1;
        let search = |rank: usize| {
            let masks = &self.queues.ranks[rank];
            let hits = masks.hits[direction] & !masks.capped & hits_allowed;
            let ready = self.timing.rank_column(rank, direction);
            BankId::each(rank, masks.openers[direction] | hits)
                .map(|bank| {
                    let clock = ready.max(self.timing.bank_column(bank, direction));
                    self.queues.column_claims[direction][bank.index()].at(clock)
                })
                .fold(Candidate::NONE, Candidate::or)
        };
        let owner = self.timing.bus_owner;
        let best = search(owner);
        if best.clock() < self.timing.handover(direction) {
            return best;
        }
        (0..self.ranks).filter(|&rank| rank != owner).map(search).fold(best, Candidate::or)
    }
}
