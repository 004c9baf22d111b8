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
mod uses;

use cipherline_base::Result;

pub(crate) use self::census::{Census, Unit};
use self::uses::spread_evenly;
pub(crate) use self::uses::{Ages, Entry, Use};
use crate::Ageing;

/// The diary takes eight bytes for each.
const MOST_ENTRIES: usize = 1 << 26;

#[derive(Default)]
pub(crate) struct Diary {
    /// Each has its unit above its [`Entry`]. `None` while nothing is noted.
    entries: Option<Vec<u64>>,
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
