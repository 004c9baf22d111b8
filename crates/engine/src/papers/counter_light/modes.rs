//! Which lines the workload would have left counterless in the long run.

use cipherline_base::{Result, saved};
use rustc_hash::FxHashMap;

use crate::blocks::lived::{Ages, Diary, Entry, Use};
use crate::{Ageing, Line};

const GROUP_LINES: u64 = u64::BITS as u64;

#[derive(Default)]
pub(super) struct Modes {
    diary: Diary,
    /// For each group of lines, a bit for each.
    counterless: FxHashMap<u64, u64>,
}

saved!(Modes { counterless; skip diary });

/// A line has the mode of its last write.
struct LastWrites;

impl Modes {
    pub fn begin_noting(&mut self) {
        self.diary.open();
    }

    #[inline]
    pub fn note_write(&mut self, line: Line, is_counterless: bool) {
        let kind = if is_counterless { Use::Bypass } else { Use::Write };
        self.diary.note(0, line.0 / GROUP_LINES, (line.0 % GROUP_LINES) as usize, kind);
    }

    pub fn age(&mut self, ageing: &Ageing) -> Result<()> {
        let census = self.diary.close(&[GROUP_LINES as usize], |_| false, ageing)?;
        census.age_apart(0..1, &mut LastWrites, |unit, bits| {
            _ = self.counterless.insert(unit.index, bits)
        })
    }

    #[inline]
    pub fn began_counterless(&self, line: Line) -> bool {
        let bits = self.counterless.get(&(line.0 / GROUP_LINES));
        bits.is_some_and(|bits| bits >> (line.0 % GROUP_LINES) & 1 == 1)
    }
}

impl Ages for LastWrites {
    type State = u64;

    fn fresh(&mut self, _: usize) -> u64 {
        0
    }

    fn undergo(&mut self, _: usize, bits: &mut u64, entry: Entry) -> Result<bool> {
        *bits =
            *bits & !(1 << entry.slot()) | u64::from(entry.kind() == Use::Bypass) << entry.slot();
        Ok(false)
    }

    fn rearranged(&self, _: usize, bits: &u64, from: &[usize], to: &[usize]) -> u64 {
        from.iter().zip(to).map(|(from, to)| (bits >> from & 1) << to).sum()
    }
}
