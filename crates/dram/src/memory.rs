//! The memory as its user sees it.

use cipherline_base::{Address, Picos, Result};

use crate::access::Direction;
use crate::address_map::Mapper;
use crate::bus::Bus;
use crate::ddr::Ddr;
use crate::device::{BURST_BYTES, Spec};
use crate::service::Services;
use crate::stats::Ledger;
use crate::{Access, Completion, DramSettings, Service, Stats};

/// Main memory with its controllers. The times given to it must never fall.
#[derive(Debug, Clone)]
pub struct Memory {
    pub(crate) kind: Kind,
    ledger: Ledger,
    next_event: Picos,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Ddr(Box<Ddr>),
    Bus(Bus),
}

impl Memory {
    /// An idle memory with every row closed, or the reason why there can be none.
    pub fn new(settings: &DramSettings) -> Result<Self> {
        Self::with_longer_writes(settings, 0)
    }

    /// The same where each write holds the data bus for so many more `beats`.
    pub fn with_longer_writes(settings: &DramSettings, beats: u32) -> Result<Self> {
        settings.validate()?;
        let kind = match settings.spec() {
            Some(spec) => Kind::Ddr(Box::new(Ddr::new(
                settings,
                Spec { write_tail: beats.div_ceil(2).into(), ..spec },
            ))),
            None => Kind::Bus(Bus::new(settings, beats.into())),
        };
        Ok(Self {
            kind,
            ledger: Ledger::new(settings.controller_latency),
            next_event: Picos::NEVER,
        })
    }

    /// The number of channels, each with its own queues.
    pub fn channels(&self) -> usize {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.channels.len(),
            Kind::Bus(_) => 1,
        }
    }

    /// How many 64-bit DIMM channels those are. The bus has none.
    pub fn dimm_channels(&self) -> Option<f64> {
        let Kind::Ddr(ddr) = &self.kind else { return None };
        Some(ddr.channels.len() as f64 * ddr.spec.channel_bits as f64 / 64.0)
    }

    /// Whether its energy comes from the currents of another device.
    pub fn has_assumed_currents(&self) -> bool {
        matches!(&self.kind, Kind::Ddr(ddr) if ddr.spec.power.is_some_and(|it| it.is_assumed))
    }

    /// The channel that serves `address`.
    #[inline]
    pub fn channel_of(&self, address: Address) -> usize {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.mapper.channel_of(address),
            Kind::Bus(_) => 0,
        }
    }

    /// How many ranks all channels have together, and the function that numbers an address's rank,
    /// channel by channel. The bus has one.
    pub fn ranks(&self) -> (usize, impl Fn(Address) -> usize + use<>) {
        let mapper = self.mapper();
        let count = mapper.as_ref().map_or(1, |mapper| self.channels() * mapper.ranks());
        (count, move |address| mapper.as_ref().map_or(0, |mapper| mapper.rank_of(address)))
    }

    /// The banks in a rank, and which of them holds an address. Behind a bus, memory counts as one.
    pub fn banks(&self) -> (usize, impl Fn(Address) -> usize + use<>) {
        let mapper = self.mapper();
        let count = mapper.as_ref().map_or(1, Mapper::banks);
        (count, move |address| mapper.as_ref().map_or(0, |mapper| mapper.bank_of(address)))
    }

    fn mapper(&self) -> Option<Mapper> {
        match &self.kind {
            Kind::Ddr(ddr) => Some(ddr.mapper.clone()),
            Kind::Bus(_) => None,
        }
    }

    /// Whether a channel is sure to accept one more read or write.
    #[inline]
    pub fn has_room(&self, channel: usize, is_write: bool) -> bool {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.channels[channel].has_room(Direction::new(is_write)),
            Kind::Bus(bus) => bus.has_room(Direction::new(is_write)),
        }
    }

    /// Hands over an access, which is refused if its queue is full. On DDR, a queued write answers
    /// the reads and absorbs the writes that it covers, even then.
    #[inline]
    pub fn offer(&mut self, now: Picos, access: Access) -> bool {
        self.advance(now);
        let accepted;
        (accepted, self.next_event) = match &mut self.kind {
            Kind::Ddr(ddr) => (ddr.offer(now, access, &mut self.ledger), ddr.next_event()),
            Kind::Bus(bus) => (bus.offer(now, access, &mut self.ledger), bus.next_event()),
        };
        if accepted {
            self.ledger.accept(&access);
        }
        accepted
    }

    /// When to call [`Self::advance`] next: no queue gains room and no read completes earlier.
    /// It is [`Picos::NEVER`] just when the memory is idle.
    #[inline]
    pub fn next_event(&self) -> Picos {
        self.next_event
    }

    /// Does all that is due up to and including `now`.
    #[inline]
    pub fn advance(&mut self, now: Picos) {
        if now >= self.next_event {
            self.serve(now);
        }
    }

    fn serve(&mut self, now: Picos) {
        self.next_event = match &mut self.kind {
            Kind::Ddr(ddr) => {
                ddr.advance(now, &mut self.ledger);
                ddr.next_event()
            }
            Kind::Bus(bus) => {
                bus.advance(now, &mut self.ledger);
                bus.next_event()
            }
        };
    }

    /// A read whose time of completion has become known. That time usually lies in the future,
    /// and completions do not come sorted by it.
    #[inline]
    pub fn take_completion(&mut self) -> Option<Completion> {
        self.ledger.take_completion()
    }

    /// From now on, remembers what the time of recent reads went to.
    pub fn keep_services(&mut self) {
        self.ledger.services.get_or_insert_with(|| Box::new(Services::new()));
    }

    /// The latest read of `address` that a bank served, if it is remembered.
    pub fn service_of(&self, address: Address) -> Option<Service> {
        self.ledger.services.as_ref()?.of(address)
    }

    /// Whether every access accepted has been served.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.next_event == Picos::NEVER
    }

    /// The period of the memory's clock.
    pub fn clock(&self) -> Picos {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.spec.tck,
            Kind::Bus(bus) => bus.beat(),
        }
    }

    /// No data of a read arrives sooner than this after the event that reveals its completion.
    /// A caller that waits for no room may be this late for [`Self::next_event`].
    pub fn lookahead(&self) -> Picos {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.spec.tck * ddr.spec.cl,
            Kind::Bus(_) => Picos::ZERO,
        }
    }

    /// The time of a read from a closed row of an idle memory; on the bus, to its first beat.
    pub fn unloaded_latency(&self) -> Picos {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.spec.tck * (ddr.spec.rcd + ddr.spec.cl + ddr.spec.burst),
            Kind::Bus(bus) => bus.latency,
        }
    }

    /// The fewest bytes that an access moves: a burst or a beat.
    pub fn granule(&self) -> usize {
        match &self.kind {
            Kind::Ddr(_) => 64,
            Kind::Bus(bus) => bus.width as usize,
        }
    }

    /// The time for which 64 B hold a data bus.
    pub fn burst(&self) -> Picos {
        match &self.kind {
            Kind::Ddr(ddr) => ddr.spec.tck * ddr.spec.burst,
            Kind::Bus(bus) => bus.beat() * bus.beats_for(BURST_BYTES),
        }
    }

    /// The bandwidth of all data buses together.
    pub fn peak_bytes_per_second(&self) -> f64 {
        match &self.kind {
            Kind::Ddr(_) => {
                self.channels() as f64 * f64::from(BURST_BYTES) * 1e12 / self.burst().0 as f64
            }
            Kind::Bus(bus) => bus.peak_bytes_per_second(),
        }
    }

    /// Leaves what came before `now` out of its figures. It must be idle.
    pub fn begin_measuring(&mut self, now: Picos) {
        self.advance(now);
        match &mut self.kind {
            Kind::Ddr(ddr) => ddr.begin_measuring(now, &mut self.ledger),
            Kind::Bus(bus) => bus.begin_measuring(),
        }
        self.ledger.restart();
    }

    /// Puts the idle channels' next refresh this `share` of the time between refreshes after `now`.
    pub fn shift_refresh(&mut self, now: Picos, share: f64) {
        self.advance(now);
        if let Kind::Ddr(ddr) = &mut self.kind {
            ddr.channels.iter_mut().for_each(|it| it.shift_refresh(now, share, &mut self.ledger));
        }
    }

    /// Advances to `end` and reports on the time until then.
    pub fn stats(&mut self, end: Picos) -> Stats {
        self.advance(end);
        match &mut self.kind {
            Kind::Ddr(ddr) => ddr.stats(end, &mut self.ledger),
            Kind::Bus(bus) => bus.stats(&self.ledger),
        }
    }
}
