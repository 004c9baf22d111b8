//! A register of the latest number that was fetched.

use std::collections::VecDeque;

use cipherline_base::{Picos, saved};

use crate::{Guess, Value};

/// A register that learns from fetched numbers, but not before they can have arrived.
///
/// State must not depend on the mode, so the register changes a fixed `delay` after the fetch; and
/// whoever uses it also waits for the real arrival.
pub(crate) struct Latest {
    delay: Picos,
    current: Guess,
    pending: VecDeque<(Picos, Guess)>,
}

saved!(Latest { current, pending; skip delay });

impl Latest {
    pub fn new(delay: Picos) -> Self {
        Self { delay, current: Guess::default(), pending: VecDeque::new() }
    }

    #[inline]
    pub fn get(&mut self, now: Picos) -> Guess {
        while let Some(&(_, learnt)) = self.pending.front().filter(|pending| pending.0 <= now) {
            self.current = learnt;
            self.pending.pop_front();
        }
        self.current
    }

    #[inline]
    pub fn set(&mut self, now: Picos, value: u64, known: Value) {
        // Of those that fall due together, only the last would ever be seen.
        if self.pending.back().is_some_and(|last| last.0 == now + self.delay) {
            self.pending.pop_back();
        }
        self.pending.push_back((now + self.delay, (value, known.moment())));
    }
}
