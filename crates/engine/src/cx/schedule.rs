//! The clockwork of a timed run: steps in flight, cipher pipelines and finite queues.

use std::collections::VecDeque;

use cipherline_base::{Picos, Ready, StepId, Timeline};

use super::gaps::Gaps;
use super::pipeline::{CipherUse, Pipelines};
use crate::settings::{CipherSettings, EngineSettings};
use crate::{Line, MemoryRequest, Response, Stats, Traffic};

/// What holds an entry of one of the engine's finite queues.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occupant {
    Read,
    Write,
    MetadataWrite,
    Overflow,
}

#[derive(Debug, Clone, Copy)]
enum Action {
    Fetch { line: Line, is_metadata: bool },
    Store(Line, Option<Occupant>),
    Aes(u32),
    Hash,
    Respond(u64, Option<Occupant>),
    Vacate(Occupant),
    Arrive { pair: u64, is_counter: bool },
}

pub(crate) struct Schedule {
    pub memory_requests: VecDeque<MemoryRequest>,
    pub responses: VecDeque<Response>,
    pub most_metadata_in_flight: u64,
    metadata_in_flight: u64,
    timeline: Timeline<Action>,
    gaps: Gaps,
    aes: Pipelines,
    hash: Pipelines,
    limits: EngineSettings,
    occupied: [usize; 4],
    /// When each place for an overflow, and each of their queue slots, is next free.
    overflow_places: VecDeque<Ready>,
    overflow_slots: VecDeque<Ready>,
}

impl Schedule {
    pub fn new(cipher: &CipherSettings, limits: &EngineSettings) -> Self {
        Self {
            memory_requests: VecDeque::new(),
            responses: VecDeque::new(),
            most_metadata_in_flight: 0,
            metadata_in_flight: 0,
            timeline: Timeline::default(),
            gaps: Gaps::default(),
            aes: Pipelines::new(cipher.aes_units, cipher.keyed_aes_latency(), cipher.aes_interval),
            hash: Pipelines::new(cipher.hash_units, cipher.hash_latency, cipher.hash_interval),
            limits: limits.clone(),
            occupied: [0; 4],
            overflow_places: vec![Ready::NOW; limits.overflows].into(),
            overflow_slots: vec![Ready::NOW; limits.overflow_slots].into(),
        }
    }

    /// Whether a read or a write may enter. What it then causes may overfill the metadata and
    /// overflow queues, which shuts the door until they have drained; so nothing can deadlock.
    #[inline]
    pub fn has_room_for(&self, request: Occupant) -> bool {
        let held = |occupant: Occupant| self.occupied[occupant as usize];
        let limits = &self.limits;
        let limit = if request == Occupant::Read { limits.read_queue } else { limits.write_queue };
        held(request) < limit
            && held(Occupant::MetadataWrite) < limits.metadata_write_queue
            && held(Occupant::Overflow) <= limits.overflows
    }

    /// Releases a read at `release`. It keeps its queue entry until `checked` too.
    #[inline]
    pub fn respond(&mut self, tag: u64, release: Ready, checked: Ready, waits_for_check: bool) {
        self.occupied[Occupant::Read as usize] += 1;
        if waits_for_check {
            self.timeline.when(release, checked, Action::Respond(tag, Some(Occupant::Read)));
        } else {
            self.timeline.when(release, Ready::NOW, Action::Respond(tag, None));
            self.timeline.when(release, checked, Action::Vacate(Occupant::Read));
        }
    }

    #[inline]
    pub fn next_event(&self) -> Picos {
        self.timeline.next_due()
    }

    /// Runs every step that falls due by `now`, each at its own time.
    #[inline]
    pub fn advance(&mut self, now: Picos) {
        loop {
            let due = self.timeline.next_due();
            self.timeline.advance(due.min(now));
            if due > now {
                return;
            }
            while let Some((id, action)) = self.timeline.start_due() {
                self.start(id, action, due);
            }
        }
    }

    /// Ends a fetch at its data's arrival, or a store at its acceptance.
    #[inline]
    pub fn complete(&mut self, id: StepId, time: Picos) {
        match self.timeline.action(id) {
            Action::Store(_, occupant) => self.vacate(occupant),
            Action::Fetch { is_metadata: true, .. } => self.metadata_in_flight -= 1,
            _ => {}
        }
        self.timeline.finish(id, time);
    }

    pub fn is_idle(&self) -> bool {
        self.occupied == [0; 4] && self.timeline.is_settled()
    }

    /// Figures that exist only in a timed run.
    pub fn stats(&self) -> Stats {
        self.gaps.report()
    }

    pub(super) fn measure_gap(&mut self, counter: Ready, data: Ready) {
        let pair = self.gaps.new_pair();
        for (ready, is_counter) in [(counter, true), (data, false)] {
            self.timeline.when(ready, Ready::NOW, Action::Arrive { pair, is_counter });
        }
    }

    #[inline]
    pub(super) fn before(&mut self, input: Ready, lead: Picos) -> Ready {
        self.timeline.before(input, lead)
    }

    pub fn aes_use(&self) -> CipherUse {
        self.aes.used
    }

    #[inline]
    pub(super) fn delay(&mut self, a: Ready, b: Ready, delay: Picos) -> Ready {
        self.timeline.after(a, b, delay)
    }

    #[inline]
    pub(super) fn aes(&mut self, a: Ready, b: Ready, blocks: u32) -> Ready {
        let now = self.timeline.now();
        if self.timeline.time_of(a) == Some(now) && self.timeline.time_of(b) == Some(now) {
            return Ready::at(self.aes.run(now, blocks));
        }
        self.timeline.when(a, b, Action::Aes(blocks))
    }

    #[inline]
    pub(super) fn hash(&mut self, a: Ready, b: Ready) -> Ready {
        self.timeline.when(a, b, Action::Hash)
    }

    #[inline]
    pub(super) fn fetch(&mut self, line: Line, traffic: Traffic, start: Ready) -> Ready {
        let is_metadata = matches!(traffic, Traffic::Counter | Traffic::Tree | Traffic::Mac);
        self.metadata_in_flight += u64::from(is_metadata);
        self.most_metadata_in_flight = self.most_metadata_in_flight.max(self.metadata_in_flight);
        self.timeline.when(start, Ready::NOW, Action::Fetch { line, is_metadata })
    }

    #[inline]
    pub(super) fn store(&mut self, line: Line, traffic: Traffic, value: Ready) -> Ready {
        let occupant = match traffic {
            Traffic::Data => Some(Occupant::Write),
            Traffic::Overflow => None,
            _ => Some(Occupant::MetadataWrite),
        };
        if let Some(occupant) = occupant {
            self.occupied[occupant as usize] += 1;
        }
        self.timeline.when(value, Ready::NOW, Action::Store(line, occupant))
    }

    pub(super) fn begin_overflow(&mut self, start: Ready) -> Ready {
        self.occupied[Occupant::Overflow as usize] += 1;
        let place = self.overflow_places.pop_front().unwrap_or_default();
        self.delay(start, place, Picos::ZERO)
    }

    pub(super) fn end_overflow(&mut self, end: Ready) {
        self.overflow_places.push_back(end);
        self.timeline.when(end, Ready::NOW, Action::Vacate(Occupant::Overflow));
    }

    pub(super) fn take_overflow_slot(&mut self, start: Ready) -> Ready {
        let slot = self.overflow_slots.pop_front().unwrap_or_default();
        self.delay(start, slot, Picos::ZERO)
    }

    pub(super) fn free_overflow_slot(&mut self, taken: Ready, stored: Ready) {
        let free = self.delay(taken, stored, Picos::ZERO);
        self.overflow_slots.push_back(free);
    }

    #[inline]
    fn start(&mut self, id: StepId, action: Action, now: Picos) {
        let end = match action {
            Action::Fetch { line, .. } | Action::Store(line, _) => {
                let is_write = matches!(action, Action::Store(..));
                return self.memory_requests.push_back(MemoryRequest { id, line, is_write });
            }
            Action::Aes(blocks) => self.aes.run(now, blocks),
            Action::Hash => self.hash.run(now, 1),
            Action::Respond(tag, occupant) => {
                self.responses.push_back(Response { tag, time: now });
                self.vacate(occupant);
                now
            }
            Action::Arrive { pair, is_counter } => {
                self.gaps.arrive(pair, is_counter, now);
                now
            }
            Action::Vacate(occupant) => {
                self.vacate(Some(occupant));
                now
            }
        };
        self.timeline.finish(id, end);
    }

    #[inline]
    fn vacate(&mut self, occupant: Option<Occupant>) {
        if let Some(occupant) = occupant {
            self.occupied[occupant as usize] -= 1;
        }
    }
}
