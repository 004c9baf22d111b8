//! State as a workload would leave it in the long run.
//!
//! During a rehearsal, a part keeps a [`Diary`] of how each unit of its state was used: a line of
//! counters, say, or a page. A `census` sorts the units into classes that were used alike. A few of
//! each class then go through their uses again and again, and the others take after them. That is
//! done `apart` for units that age by themselves, and `together` for those that share a table.

mod apart;
mod census;
#[cfg(test)]
mod tests;
mod together;

use cipherline_base::{Progress, Result};

pub(crate) use self::census::{Census, Unit};

/// The diary takes eight bytes for each.
const MOST_ENTRIES: usize = 1 << 26;

/// How a rehearsal is to stand for the long run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ageing {
    /// Whether the workload would repeat its rehearsal exactly. If not, what differs between
    /// neighbouring lines by no more than chance is taken to even out.
    pub is_exact: bool,
    /// Decides the age of each unit.
    pub seed: u64,
    /// Where it reports.
    pub progress: Progress,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
    /// A write that leaves the counter alone.
    Bypass,
}

/// A use and the slot that it was of.
#[derive(Clone, Copy)]
pub(crate) struct Entry(u16);

#[derive(Default)]
pub(crate) struct Diary {
    /// Each has its unit above its [`Entry`]. `None` while nothing is noted.
    entries: Option<Vec<u64>>,
}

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
fn spread_evenly(first: f64) -> impl Iterator<Item = f64> {
    let golden_ratio = (5f64.sqrt() + 1.0) / 2.0;
    std::iter::successors(Some(first), move |last| Some((last + golden_ratio).fract()))
}

impl Ageing {
    /// With these fields.
    pub fn new(is_exact: bool, seed: u64, progress: &Progress) -> Self {
        Self { is_exact, seed, progress: progress.clone() }
    }
}

impl Entry {
    fn new(slot: usize, kind: Use) -> Self {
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
    fn is_write(self) -> bool {
        self.kind() != Use::Read
    }
}

impl Diary {
    pub fn open(&mut self) {
        self.entries = Some(Vec::new());
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.entries.is_some()
    }

    /// A unit is named by its `level` and its `index` in that.
    #[inline]
    pub fn note(&mut self, level: usize, index: u64, slot: usize, kind: Use) {
        if let Some(entries) = self.entries.as_mut().filter(|it| it.len() < MOST_ENTRIES) {
            entries.push((index << 6 | level as u64) << 12 | u64::from(Entry::new(slot, kind).0));
        }
    }

    /// Each level has units of so many `slots`. Where reads change nothing, `heeds_reads` says no.
    pub fn close(
        &mut self,
        slots: &[usize],
        heeds_reads: impl Fn(usize) -> bool,
        ageing: &Ageing,
    ) -> Result<Census> {
        Census::new(self.entries.take().unwrap_or_default(), slots, heeds_reads, ageing)
    }
}
