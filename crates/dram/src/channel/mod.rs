//! One DDR channel and its controller, which jumps from command to command.

mod candidate;
mod chain;
mod drain;
mod queues;
mod refresh;
mod requests;
mod schedule;
mod timeouts;
mod timing;

use cipherline_base::Picos;

use self::candidate::Candidate;
pub(crate) use self::candidate::Command;
use self::drain::Drain;
use self::queues::Queues;
use self::refresh::RefreshTimer;
use self::requests::Request;
use self::schedule::Best;
use self::timeouts::Timeouts;
use self::timing::Timing;
use crate::access::{READ, WRITE};
use crate::address_map::{BankId, Location};
use crate::device::{BURST_BYTES, Clock, Spec};
use crate::stats::{Activity, Ledger};
use crate::{Access, DramSettings, RowPolicy};

#[derive(Debug, Clone)]
pub(crate) struct Channel {
    ranks: usize,
    queue_sizes: [usize; 2],
    timing: Timing,
    queues: Queues,
    drain: Drain,
    refresh: RefreshTimer,
    timeouts: Option<Timeouts>,
    best: Best,
    next: Candidate,
    next_time: Picos,
    /// Requests accepted and not yet finished.
    waiting: usize,
    arrivals: u64,
    /// Since when each rank has had a bank open, while it has.
    open_since: [Clock; 8],
    activity: Activity,
    #[cfg(test)]
    pub log: Vec<crate::tests::Issued>,
}

impl Channel {
    pub fn new(settings: &DramSettings, spec: Spec) -> Self {
        let timeout = settings.row_timeout.0.div_ceil(spec.tck.0);
        let mut channel = Self {
            ranks: settings.ranks,
            queue_sizes: [settings.read_queue, settings.write_queue],
            timing: Timing::new(spec),
            queues: Queues::new(settings),
            drain: Drain::new(settings),
            refresh: RefreshTimer::new(settings, &spec),
            timeouts: (settings.row_policy == RowPolicy::Timeout).then(|| Timeouts::new(timeout)),
            best: Best::STALE,
            next: Candidate::NONE,
            next_time: Picos::NEVER,
            waiting: 0,
            arrivals: 0,
            open_since: [0; 8],
            activity: Activity::default(),
            #[cfg(test)]
            log: Vec::new(),
        };
        channel.plan();
        channel
    }

    #[inline]
    pub fn has_room(&self, direction: usize) -> bool {
        self.queues.queued[direction] < self.queue_sizes[direction]
    }

    /// The time of the next command, unless no request waits.
    #[inline]
    pub fn next_event(&self) -> Picos {
        if self.waiting == 0 { Picos::NEVER } else { self.next_time }
    }

    /// A request accepted at `now` competes from the first clock after it.
    #[inline]
    pub fn offer(&mut self, now: Picos, access: Access, at: Location, ledger: &mut Ledger) -> bool {
        if self.next_time <= now {
            self.catch_up(now, ledger);
        }
        let (direction, tck) = (access.direction(), self.timing.spec.tck);
        if self.queues.has_write_covering(&access, at) {
            self.activity.forwarded_reads += u64::from(direction == READ);
            ledger.finish(&access, now, now + tck);
            return true;
        }
        if !self.has_room(direction) {
            return false;
        }
        if now >= tck * self.timing.floor {
            self.timing.floor = now.0 / tck.0 + 1;
        }
        self.waiting += 1;
        self.arrivals += 1;
        let is_first_of_its_kind = self.queues.push(Request {
            access,
            arrival: now,
            sequence: self.arrivals,
            row: at.row,
            bursts_left: access.bytes.div_ceil(BURST_BYTES).max(1),
            bank: at.bank,
            ..Request::default()
        });
        if self.drain.turns(self.queues.queued) {
            self.best = Best::STALE;
            self.plan();
        } else if is_first_of_its_kind && direction == self.drain.direction {
            self.nominate_miss(at.bank);
            self.nominate_column(at.bank);
            self.plan();
        }
        true
    }

    /// Issues the commands due by `now`, for as long as requests wait.
    #[inline]
    pub fn serve(&mut self, now: Picos, ledger: &mut Ledger) {
        while self.waiting > 0 && self.next_time <= now {
            self.issue(ledger);
        }
    }

    pub fn activity_until(&mut self, end: Picos, ledger: &mut Ledger) -> Activity {
        self.catch_up(end, ledger);
        let end = end.0 / self.timing.spec.tck.0;
        let open = (0..self.ranks).filter(|&rank| self.queues.ranks[rank].open != 0);
        let still_open: u64 = open.map(|rank| end.saturating_sub(self.open_since[rank])).sum();
        Activity { open_clocks: self.activity.open_clocks + still_open, ..self.activity }
    }

    /// Issues all commands due by `now`, those of an idle stretch included.
    #[inline(never)]
    fn catch_up(&mut self, now: Picos, ledger: &mut Ledger) {
        while self.next_time <= now && self.next != Candidate::NONE {
            let only_refreshes = self.waiting == 0
                && self.next.clock() == self.refresh.due
                && self.queues.ranks.iter().all(|rank| rank.open == 0);
            if only_refreshes {
                self.activity.refreshes +=
                    self.refresh.skip_towards(now.0 / self.timing.spec.tck.0);
                self.plan();
            }
            self.issue(ledger);
        }
    }

    fn plan(&mut self) {
        self.next = self.choose();
        self.next_time = Picos(self.next.clock().saturating_mul(self.timing.spec.tck.0));
    }

    fn issue(&mut self, ledger: &mut Ledger) {
        let (clock, bank) = (self.next.clock(), self.next.bank());
        #[cfg(test)]
        self.log.push(crate::tests::Issued::new(clock, self.next.command(), bank));
        match self.next.command() {
            command @ (Command::Read | Command::Write) => {
                let direction = if command == Command::Read { READ } else { WRITE };
                self.column(clock, bank, direction, ledger);
            }
            Command::Activate => self.activate(clock, bank),
            Command::Precharge => self.precharge(clock, bank),
            Command::PrechargeAll => {
                for bank in BankId::each(bank.rank(), self.queues.ranks[bank.rank()].open) {
                    self.precharge(clock, bank);
                }
            }
            Command::Refresh => {
                self.timing.refresh(clock, bank.rank());
                self.refresh.refreshed(bank.rank());
                self.activity.refreshes += 1;
                self.best = Best::STALE;
            }
        }
        self.plan();
    }

    #[inline]
    fn activate(&mut self, clock: Clock, bank: BankId) {
        if self.queues.ranks[bank.rank()].open == 0 {
            self.open_since[bank.rank()] = clock;
        }
        self.timing.activate(clock, bank);
        self.queues.open(bank, self.drain.direction);
        self.activity.activates += 1;
        self.best.activate = Candidate::STALE;
        self.best.activate_in_rank[bank.rank()] = Candidate::STALE;
        self.nominate_column(bank);
        if self.drain.turns(self.queues.queued) {
            self.best = Best::STALE;
        }
    }

    #[inline]
    fn precharge(&mut self, clock: Clock, bank: BankId) {
        self.timing.precharge(clock, bank);
        if self.queues.close(bank) {
            self.best.column = Candidate::STALE;
        }
        if self.queues.ranks[bank.rank()].open == 0 {
            self.activity.open_clocks += clock - self.open_since[bank.rank()];
        }
        if let Some(timeouts) = &mut self.timeouts {
            timeouts.cancel(bank);
        }
        self.best.precharge = Candidate::STALE;
        self.nominate_miss(bank);
    }

    #[inline]
    fn column(&mut self, clock: Clock, bank: BankId, direction: usize, ledger: &mut Ledger) {
        self.timing.column(clock, bank, direction);
        self.activity.bursts[direction] += 1;
        self.best.column = Candidate::STALE;
        if self.best.precharge.bank() == bank {
            self.best.precharge = Candidate::STALE;
        }
        if let Some(request) = self.queues.burst(bank, direction) {
            let spec = &self.timing.spec;
            ledger.finish(
                &request.access,
                request.arrival,
                spec.tck * (clock + spec.cl + spec.burst),
            );
            self.waiting -= 1;
            self.activity.served += 1;
            self.activity.row_hits += u64::from(!request.opened_a_row);
            self.drain.count(direction, self.queues.waiting(READ));
            if self.drain.turns(self.queues.queued) {
                self.best = Best::STALE;
            }
        }
        if let Some(timeouts) = &mut self.timeouts
            && self.queues.ranks[bank.rank()].held() & bank.bit() == 0
        {
            timeouts.restart(bank, clock);
        }
        self.nominate_miss(bank);
    }
}
