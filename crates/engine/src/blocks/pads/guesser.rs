//! Pads that are begun for guessed counters while the real one is still on its way.

use std::collections::VecDeque;

use cipherline_base::{Archive, Picos, Result, Saved};

use crate::kernel::blueprint::slot;
use crate::{Blueprint, Bytes, Counter, Cx, Moment, Nonce, PadSource, Stats, Value, share};

slot! {
    /// What guesses a counter that has to be fetched, so that its pad can be begun.
    "scheme.predictor": Box<dyn PadPredictor> = "none", or "none"
}

/// A guessed counter, and when the guess can be made.
pub type Guess = (u64, Moment);

/// So many lessons may be on their way. It matters only where the clock stands still.
const MOST_PENDING: usize = 1024;

/// Guesses counters. A right guess still waits for the counter, and for its checks.
pub trait PadPredictor {
    /// The most guesses that it makes for one read.
    fn width(&self) -> u32;

    /// Appends its guesses for a read, the likeliest first. The `nonce` holds the answer, of which
    /// a design may use only what it has on the chip by other means.
    fn guess(&mut self, nonce: Nonce, guesses: &mut Vec<u64>);

    /// Hears the counter of a read or a write, a memory latency after it was asked for. Returns
    /// whether later guesses may depend on it, and so must wait for its real arrival.
    fn learn(&mut self, _nonce: Nonce) -> bool {
        false
    }

    /// Saves or loads its state. Without this, no checkpoints are made.
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }
}

/// A predictor, kept from knowing what has not arrived yet.
pub(crate) struct Guesser {
    predictor: Box<dyn PadPredictor>,
    delay: Picos,
    pending: VecDeque<(Picos, (Nonce, Moment))>,
    learnt: Moment,
    values: Vec<u64>,
    guesses: Vec<Guess>,
    fetches: u64,
    right: u64,
}

impl Saved for Guesser {
    fn exchange(&mut self, archive: &mut Archive) {
        self.predictor.checkpoint(archive);
        self.pending.exchange(archive);
        self.learnt.exchange(archive);
    }
}

impl Guesser {
    /// A `source` with a policy of its own has its own way of hiding AES, and takes none.
    pub fn chosen_in(
        blueprint: &Blueprint,
        source: Option<&dyn PadSource>,
    ) -> Result<Option<Self>> {
        if source.is_some_and(|source| source.special_levels() > 0) {
            return Ok(None);
        }
        Ok(blueprint.part_if_any("none")?.map(|predictor| Self {
            predictor,
            delay: blueprint.memory.latency,
            pending: VecDeque::new(),
            learnt: Moment::default(),
            values: Vec::new(),
            guesses: Vec::new(),
            fetches: 0,
            right: 0,
        }))
    }

    /// The guesses for a read, after `others`. A counter that is on the chip needs none.
    pub fn guess(&mut self, cx: &mut Cx, counter: &Counter, others: &[Guess]) -> &[Guess] {
        self.note(cx, counter);
        self.guesses.clear();
        if counter.was_fetched {
            self.values.clear();
            self.predictor.guess(counter.nonce, &mut self.values);
            let made = cx.after(counter.asked.into(), self.learnt).moment();
            let own = self.values.iter().take(self.predictor.width() as usize);
            self.guesses.extend(others.iter().copied().chain(own.map(|&value| (value, made))));
            self.fetches += 1;
            self.right += u64::from(self.guesses.iter().any(|it| it.0 == counter.nonce.counter));
        }
        &self.guesses
    }

    /// Passes on what has arrived by now, and sends `counter` after it.
    pub fn note(&mut self, cx: &Cx, counter: &Counter) {
        while let Some(&(due, (nonce, arrived))) = self.pending.front()
            && (due <= cx.now() || self.pending.len() == MOST_PENDING)
        {
            if self.predictor.learn(nonce) {
                self.learnt = arrived;
            }
            self.pending.pop_front();
        }
        self.pending.push_back((cx.now() + self.delay, (counter.nonce, counter.known.moment())));
    }

    /// The pad of a data line that is read, from a `source` that computes them.
    #[inline]
    pub fn pad(
        this: &mut Option<Self>,
        cx: &mut Cx,
        source: &mut dyn PadSource,
        counter: &Counter,
    ) -> Value {
        match this.as_mut().map_or(&[][..], |this| this.guess(cx, counter, &[])) {
            [] => source.pad(cx, counter),
            guesses => {
                guessed_pad(cx, 5, guesses, counter, || source.function().pad(counter.nonce))
            }
        }
    }

    pub fn width(&self) -> u32 {
        self.predictor.width()
    }

    pub fn report(&self, stats: &mut Stats) {
        stats.insert("prediction_rate".to_owned(), share(self.right, self.fetches).into());
    }

    pub fn reset_stats(&mut self) {
        (self.fetches, self.right) = (0, 0);
    }
}

/// So many `blocks` of AES on a `counter`, which one of the `guesses` may have begun.
#[inline(never)]
pub(crate) fn guessed_pad(
    cx: &mut Cx,
    blocks: u32,
    guesses: &[Guess],
    counter: &Counter,
    bytes: impl Fn() -> Bytes,
) -> Value {
    let guesses = guesses.iter().map(|&(guess, made)| (made, guess == counter.nonce.counter));
    cx.guessed_aes(blocks, guesses, counter.known, bytes)
}
