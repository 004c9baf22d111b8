//! What every prefetcher sees and does.

use cipherline_base::Saved;
use cipherline_engine::Line;

/// An access that reached a prefetcher's cache.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub line: Line,
    pub pc: u32,
    /// Whether it missed, or was the first use of a prefetched line and so would have.
    pub is_new: bool,
}

pub(crate) trait Prefetcher: Saved {
    /// Learns from an access, and appends the distances from its line at which to prefetch.
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>);

    /// Whether it learns from [`Prefetcher::arrive`].
    fn wants_arrivals(&self) -> bool {
        false
    }

    /// A prefetch that `trigger` caused has arrived; or `trigger` itself, if it caused none.
    fn arrive(&mut self, _trigger: Line, _was_prefetch: bool) {}
}
