//! A pool of identical pipelined units, served first come, first served.

use cipherline_base::Picos;

/// How hard a pool of cipher units worked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CipherUse {
    /// Steps run, each of one or more blocks.
    pub steps: u64,
    /// The time that their last blocks waited for a slot, summed.
    pub queued: Picos,
}

pub(super) struct Pipelines {
    pub used: CipherUse,
    pub latency: Picos,
    pub interval: Picos,
    /// When each unit can next take a block. Taking them in turn is taking the earliest.
    free_at: Vec<Picos>,
    turn: usize,
}

impl Pipelines {
    pub fn new(units: usize, latency: Picos, interval: Picos) -> Self {
        let free_at = vec![Picos::ZERO; units];
        Self { used: CipherUse::default(), latency, interval, free_at, turn: 0 }
    }

    pub fn free_at(&self) -> &[Picos] {
        &self.free_at
    }

    /// Whether a block that came at `now` would wait for longer than it then takes.
    pub fn is_saturated(&self, now: Picos) -> bool {
        self.free_at[self.turn] > now + self.latency
    }

    /// Feeds in `blocks` that come one `spacing` apart from `now`, and returns when the last
    /// comes out.
    #[inline]
    pub fn run(&mut self, now: Picos, blocks: u32, spacing: Picos) -> Picos {
        let (mut start, mut comes) = (now, now);
        for block in 0..blocks {
            comes = now + spacing * block.into();
            start = self.free_at[self.turn].max(comes);
            self.free_at[self.turn] = start + self.interval;
            self.turn = if self.turn + 1 == self.free_at.len() { 0 } else { self.turn + 1 };
        }
        self.used.steps += 1;
        self.used.queued += start - comes;
        start + self.latency
    }
}
