//! What goes past the caches: non-temporal stores, and the flush of a line.
//!
//! A core gathers non-temporal stores by line. A whole line is written without a fetch. Memory
//! takes only whole lines, so a part of one is first completed from the cache, or else read.

use cipherline_base::{Ready, Result};
use cipherline_engine::Line;
use cipherline_workload::{Kind, Record};

use super::{Below, Caches, Errand, Gathered, Origin, SharedLine, request_for};

/// Lines that a core gathers at once, as in the ten fill buffers of Intel's Skylake.
const GATHERED_LINES: usize = 10;

/// A line on its way to memory.
enum Leaving {
    Cached(SharedLine),
    Uncached { virtual_line: u64, is_whole: bool },
}

impl Caches {
    /// It takes the record's parts, so that the common path need not keep a record in memory.
    #[cold]
    #[inline(never)]
    pub fn go_past(
        &mut self,
        origin: Origin,
        (kind, size): (Kind, u8),
        address: u64,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let record = &Record { kind, size, address, ..Record::default() };
        let start = match kind {
            Kind::Fence => start,
            _ => self.translate(origin, address >> self.line_shift, start, below)?.1,
        };
        self.for_each_leaving(origin, record, |caches, line, leaving| match leaving {
            Leaving::Cached(held) => caches.evict(origin.core, line.0, &held, start, below),
            Leaving::Uncached { virtual_line, is_whole } => {
                caches.count_leaving(origin, is_whole, true);
                let request = request_for(line, origin.space, virtual_line);
                let start = if is_whole { start } else { below.read(request, start)? };
                below.post(Errand::Write, request, start)
            }
        })
    }

    /// The same where nothing below the last level hears. It tells of each line that has `left`.
    pub(super) fn skim_past(
        &mut self,
        origin: Origin,
        record: &Record,
        mut left: impl FnMut(u64),
    ) -> Result<()> {
        self.for_each_leaving(origin, record, |caches, line, leaving| {
            match leaving {
                Leaving::Cached(held) => {
                    caches.drop_copies(line.0, held.sharers);
                    caches.count_leaving(origin, true, held.is_dirty);
                    left(held.virtual_line);
                }
                Leaving::Uncached { is_whole, .. } => caches.count_leaving(origin, is_whole, true),
            }
            Ok(())
        })
    }

    fn count_leaving(&mut self, origin: Origin, is_whole: bool, is_dirty: bool) {
        self.stats[origin.core].reads += u64::from(!is_whole);
        self.stats[origin.core].writes += u64::from(is_dirty);
    }

    /// Takes out of the last level and the core's buffers all that `record` sends on its way.
    fn for_each_leaving(
        &mut self,
        origin: Origin,
        record: &Record,
        mut send: impl FnMut(&mut Self, Line, Leaving) -> Result<()>,
    ) -> Result<()> {
        let (virtual_line, line_bytes) = (record.address >> self.line_shift, 1 << self.line_shift);
        let mut leave = |caches: &mut Self, gathered: Gathered| {
            let (virtual_line, stored) = (gathered.virtual_line, gathered.bytes());
            let line = caches.paging.translate(origin.space, virtual_line)?;
            let leaving = match caches.take_off_chip(line.0) {
                Some(held) => {
                    Leaving::Cached(SharedLine { is_dirty: held.is_dirty || stored > 0, ..held })
                }
                None if stored == 0 => return Ok(()),
                None => Leaving::Uncached { virtual_line, is_whole: stored == line_bytes },
            };
            send(caches, line, leaving)
        };
        if record.kind == Kind::Fence {
            let open = std::mem::take(&mut self.gathered[origin.core]);
            return open.into_iter().try_for_each(|gathered| leave(self, gathered));
        }
        let open = &mut self.gathered[origin.core];
        let found = open.iter().position(|it| it.virtual_line == virtual_line);
        let mut gathered = found.map_or(Gathered::new(virtual_line), |at| open.remove(at));
        if record.kind == Kind::NonTemporal {
            let first = record.address as u32 % line_bytes;
            gathered.store(first, u32::from(record.size).min(line_bytes - first));
            if gathered.bytes() < line_bytes {
                open.push(gathered);
                if open.len() <= GATHERED_LINES {
                    return Ok(());
                }
                gathered = open.remove(0);
            }
        }
        leave(self, gathered)
    }
}
