//! A memory of fixed latency behind one data bus, which buffers writes and serves reads first.
//!
//! With banks it is the SDRAM of a PC: requests go in order, and a bank changes its row while others
//! use the bus.

use std::collections::VecDeque;

use cipherline_base::Picos;

use crate::access::Direction::{self, Read, Write};
use crate::drain::Drain;
use crate::stats::Ledger;
use crate::{Access, DramSettings, Stats};

const ROW_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, Default)]
struct Bank {
    row: Option<u64>,
    /// When its latest burst has left it.
    free: Picos,
}

#[derive(Debug, Clone)]
pub(crate) struct Bus {
    banks: Vec<Bank>,
    row_latency: Picos,
    pub latency: Picos,
    pub width: u64,
    beat: Picos,
    extra_write_beats: u64,
    /// The reads and the writes that wait for the bus, with their times of arrival.
    waiting: [VecDeque<(Access, Picos)>; 2],
    capacity: [usize; 2],
    drain: Drain,
    /// The earliest start whose first beat, one latency later, finds the bus free.
    next_start: Picos,
    beats: u64,
}

impl Bus {
    pub fn new(settings: &DramSettings, extra_write_beats: u64) -> Self {
        Self {
            banks: vec![Bank::default(); settings.bus_banks],
            row_latency: settings.bus_row_latency,
            extra_write_beats,
            latency: settings.bus_latency,
            width: settings.bus_width.0,
            beat: Picos((1e12 / settings.bus_clock.0 as f64).round() as u64),
            waiting: Default::default(),
            capacity: [settings.read_queue, settings.write_queue],
            drain: Drain::new(settings),
            next_start: Picos::ZERO,
            beats: 0,
        }
    }

    pub fn beat(&self) -> Picos {
        self.beat
    }

    pub fn beats_for(&self, bytes: u32) -> u64 {
        u64::from(bytes).div_ceil(self.width).max(1)
    }

    pub fn peak_bytes_per_second(&self) -> f64 {
        self.width as f64 * 1e12 / self.beat.0 as f64
    }

    pub fn has_room(&self, direction: Direction) -> bool {
        self.waiting[direction].len() < self.capacity[direction]
    }

    /// A write takes a beat to enter its buffer, so it never beats the miss that evicted it.
    pub fn next_event(&self) -> Picos {
        let direction = self.direction();
        let entry = if direction == Read { Picos::ZERO } else { self.beat };
        let first = self.waiting[direction].front();
        first.map_or(Picos::NEVER, |(access, arrival)| {
            self.opened(access, *arrival + entry).max(self.next_start)
        })
    }

    pub fn offer(&mut self, now: Picos, access: Access, ledger: &mut Ledger) -> bool {
        if !self.has_room(access.direction()) {
            return false;
        }
        self.waiting[access.direction()].push_back((access, now));
        // It may turn the bus to a queue whose first access has long been waiting.
        self.next_start = self.next_start.max(now);
        self.watch_writes();
        self.advance(now, ledger);
        true
    }

    pub fn advance(&mut self, now: Picos, ledger: &mut Ledger) {
        while let start = self.next_event()
            && start <= now
            && let direction = self.direction()
            && let Some((access, arrival)) = self.waiting[direction].pop_front()
        {
            let beats = self.beats_for(access.bytes);
            self.beats += beats;
            self.next_start =
                start + self.beat * (beats + self.extra_write_beats * u64::from(access.is_write));
            if let Some((bank, row)) = self.place_of(&access) {
                self.banks[bank] = Bank { row: Some(row), free: self.next_start };
            }
            ledger.finish(&access, arrival, start + self.latency + self.beat * (beats - 1));
            self.drain.count(direction, self.waiting[Read].len());
            self.watch_writes();
        }
    }

    pub fn begin_measuring(&mut self) {
        self.beats = 0;
    }

    pub fn stats(&self, ledger: &Ledger) -> Stats {
        Stats { bytes: self.beats * self.width, ..ledger.stats(self.beat) }
    }

    /// When the row of an access that was `asked` for then is open.
    fn opened(&self, access: &Access, asked: Picos) -> Picos {
        let Some((bank, row)) = self.place_of(access) else { return asked };
        let Bank { row: open, free } = self.banks[bank];
        let steps = open.map_or(1, |open| 2 * u64::from(open != row));
        asked.max(free) + self.row_latency * steps
    }

    fn place_of(&self, access: &Access) -> Option<(usize, u64)> {
        let row = access.address.0 / ROW_BYTES;
        Some((row.checked_rem(self.banks.len() as u64)? as usize, row))
    }

    fn direction(&self) -> Direction {
        if self.waiting[Read].is_empty() { Write } else { self.drain.direction }
    }

    /// Turning this bus costs nothing, so only a full buffer starts a drain that reads must wait for.
    fn watch_writes(&mut self) {
        self.drain.turns([1, self.waiting[Write].len()]);
    }
}
