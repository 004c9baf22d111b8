//! A memory of fixed latency behind one data bus, which serves reads and writes in order.

use std::collections::VecDeque;

use cipherline_base::Picos;

use crate::access::Direction;
use crate::stats::Ledger;
use crate::{Access, DramSettings, Stats};

#[derive(Debug, Clone)]
pub(crate) struct Bus {
    pub latency: Picos,
    pub width: u64,
    beat: Picos,
    /// Accesses that wait for the bus, with their times of arrival.
    waiting: VecDeque<(Access, Picos)>,
    room: [usize; 2],
    /// The earliest start whose first beat, one latency later, finds the bus free.
    next_start: Picos,
    beats: u64,
}

impl Bus {
    pub fn new(settings: &DramSettings) -> Self {
        Self {
            latency: settings.bus_latency,
            width: settings.bus_width.0,
            beat: Picos((1e12 / settings.bus_clock.0 as f64).round() as u64),
            waiting: VecDeque::with_capacity(settings.read_queue + settings.write_queue),
            room: [settings.read_queue, settings.write_queue],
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
        self.room[direction] > 0
    }

    pub fn next_event(&self) -> Picos {
        self.waiting.front().map_or(Picos::NEVER, |&(_, arrival)| arrival.max(self.next_start))
    }

    pub fn offer(&mut self, now: Picos, access: Access, ledger: &mut Ledger) -> bool {
        if !self.has_room(access.direction()) {
            return false;
        }
        self.room[access.direction()] -= 1;
        self.waiting.push_back((access, now));
        self.advance(now, ledger);
        true
    }

    pub fn advance(&mut self, now: Picos, ledger: &mut Ledger) {
        while let start = self.next_event()
            && start <= now
            && let Some((access, arrival)) = self.waiting.pop_front()
        {
            let beats = self.beats_for(access.bytes);
            self.room[access.direction()] += 1;
            self.beats += beats;
            self.next_start = start + self.beat * beats;
            ledger.finish(&access, arrival, start + self.latency + self.beat * (beats - 1));
        }
    }

    pub fn stats(&self, ledger: &Ledger) -> Stats {
        Stats { bytes: self.beats * self.width, ..ledger.stats(self.beat) }
    }
}
