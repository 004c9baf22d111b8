//! What is noted of a unit, and what a part does with that.

use cipherline_base::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
    /// A write that leaves the counter alone.
    Bypass,
}

/// A use and the slot that it was of.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(super) u16);

/// The part whose state is aged.
pub(crate) trait Ages {
    type State: Clone;

    fn fresh(&mut self, level: usize) -> Self::State;

    /// Says whether the state started over, as in an overflow.
    fn undergo(&mut self, level: usize, state: &mut Self::State, entry: Entry) -> Result<bool>;

    /// The state with what each slot `from[i]` holds in slot `to[i]`.
    fn rearranged(
        &self,
        level: usize,
        state: &Self::State,
        from: &[usize],
        to: &[usize],
    ) -> Self::State;
}

/// Numbers from 0 to below 1. Any run of them covers that evenly, and falls in step with no cycle.
pub(super) fn spread_evenly(first: f64) -> impl Iterator<Item = f64> {
    let golden_ratio = (5f64.sqrt() + 1.0) / 2.0;
    std::iter::successors(Some(first), move |last| Some((last + golden_ratio).fract()))
}

impl Entry {
    pub(super) fn new(slot: usize, kind: Use) -> Self {
        Self((slot as u16) << 2 | kind as u16)
    }

    #[inline]
    pub fn slot(self) -> usize {
        usize::from(self.0 >> 2)
    }

    #[inline]
    pub fn kind(self) -> Use {
        [Use::Read, Use::Write, Use::Bypass, Use::Bypass][usize::from(self.0 & 3)]
    }

    #[inline]
    pub(super) fn is_write(self) -> bool {
        self.kind() != Use::Read
    }
}
