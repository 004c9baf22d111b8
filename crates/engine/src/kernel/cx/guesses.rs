//! Guessed pads, which get only the slots of the AES pipelines that all other work leaves idle.
//!
//! Slots are handed out in arrears, once it is certain that nothing else wanted them.

use std::collections::VecDeque;

use cipherline_base::Picos;
use rustc_hash::FxHashMap;

use super::pipeline::Pipelines;

/// Names a pad that is being guessed.
pub(super) type Ticket = u64;

pub(super) struct Guesses {
    waiting: VecDeque<Guess>,
    /// The pads whose input is not yet known.
    open: FxHashMap<Ticket, Pad>,
    tickets: Ticket,
    /// When each unit's latest slot for a guess ends.
    taken_until: Vec<Picos>,
}

struct Guess {
    ticket: Ticket,
    made: Picos,
    blocks_left: u32,
    is_right: bool,
}

struct Pad {
    blocks: u32,
    /// Those that a right guess has begun, and when the last of them comes out.
    begun: u32,
    ready: Picos,
}

impl Guesses {
    pub fn new(units: usize) -> Self {
        Self {
            waiting: VecDeque::new(),
            open: FxHashMap::default(),
            tickets: 0,
            taken_until: vec![Picos::ZERO; units],
        }
    }

    pub fn open(&mut self, blocks: u32) -> Ticket {
        self.tickets += 1;
        self.open.insert(self.tickets, Pad { blocks, begun: 0, ready: Picos::ZERO });
        self.tickets
    }

    pub fn add(&mut self, ticket: Ticket, is_right: bool, made: Picos) {
        if let Some(pad) = self.open.get(&ticket) {
            self.waiting.push_back(Guess { ticket, made, blocks_left: pad.blocks, is_right });
        }
    }

    /// Drops the guesses for a pad whose input is known `now`, and returns when the pad is ready.
    pub fn close(&mut self, ticket: Ticket, aes: &mut Pipelines, now: Picos) -> Picos {
        self.catch_up(aes, now);
        let pad = self.open.remove(&ticket).expect("a pad is closed once");
        match pad.blocks - pad.begun {
            0 => pad.ready.max(now),
            left => aes.run(now, left, Picos::ZERO),
        }
    }

    /// Hands out the slots that have passed unused by `now`. It must precede all other work.
    #[inline]
    pub fn catch_up(&mut self, aes: &Pipelines, now: Picos) {
        while let Some(guess) = self.waiting.front_mut() {
            let Some(pad) = self.open.get_mut(&guess.ticket).filter(|_| guess.blocks_left > 0)
            else {
                self.waiting.pop_front();
                continue;
            };
            let units = self.taken_until.iter_mut().zip(aes.free_at());
            let idle = units.map(|(taken, &free)| (free.max(*taken), taken));
            let (idle_from, taken) = idle.min_by_key(|unit| unit.0).expect("there is a unit");
            let start = idle_from.max(guess.made);
            if start + aes.interval > now {
                return;
            }
            *taken = start + aes.interval;
            guess.blocks_left -= 1;
            if guess.is_right && pad.begun < pad.blocks {
                (pad.begun, pad.ready) = (pad.begun + 1, start + aes.latency);
            }
        }
    }
}
