//! A cache's prefetchers, and the fetches that they wait to hear of.

use std::collections::VecDeque;

use cipherline_base::{Ready, saved};
use cipherline_engine::Line;

use crate::prefetchers::Prefetcher;

/// The prefetchers of one core at one level.
pub(super) struct Prefetchers {
    pub all: Vec<Box<dyn Prefetcher>>,
    /// Fetches on their way, if any prefetcher cares: each with the line that caused it, and
    /// whether it is a prefetch.
    pub on_their_way: Option<VecDeque<(Ready, Line, bool)>>,
}

saved!(Prefetchers { on_their_way; each all });

impl Prefetchers {
    pub fn new(all: Vec<Box<dyn Prefetcher>>) -> Self {
        Self {
            on_their_way: all
                .iter()
                .any(|prefetcher| prefetcher.wants_arrivals())
                .then(VecDeque::new),
            all,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline]
    pub fn expect(&mut self, arrival: Ready, trigger: Line, is_prefetch: bool) {
        self.on_their_way
            .iter_mut()
            .for_each(|queue| queue.push_back((arrival, trigger, is_prefetch)));
    }
}
