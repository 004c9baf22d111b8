//! Whether a channel, or the plain bus, serves its read queue or its write queue.

use crate::DramSettings;
use crate::access::Direction::{self, Read, Write};

/// Reads are passed by at most this many queues' worth of writes in a row. Watermarks alone would
/// let a writer that keeps its queue full hold them off for ever.
const PATIENCE_IN_QUEUES: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Drain {
    /// The queue being served.
    pub direction: Direction,
    start_at: usize,
    stop_below: usize,
    patience: usize,
    writes_past_reads: usize,
    /// Reads to finish before writes may go on.
    reads_owed: usize,
}

impl Drain {
    pub fn new(settings: &DramSettings) -> Self {
        let size = settings.write_queue;
        Self {
            direction: Read,
            start_at: ((settings.write_high * size as f64) as usize).min(size - 1) + 1,
            stop_below: ((settings.write_low * size as f64).ceil() as usize).clamp(1, size),
            patience: PATIENCE_IN_QUEUES * size,
            writes_past_reads: 0,
            reads_owed: 0,
        }
    }

    /// Notes a finished request.
    #[inline]
    pub fn count(&mut self, direction: Direction, reads_waiting: usize) {
        if direction == Read {
            self.writes_past_reads = 0;
            self.reads_owed = self.reads_owed.saturating_sub(1);
        } else if reads_waiting > 0 {
            self.writes_past_reads += 1;
            if self.writes_past_reads == self.patience {
                self.reads_owed = reads_waiting;
            }
        }
    }

    /// Chooses the queue after a change of their lengths, and says whether it is another one.
    #[inline]
    pub fn turns(&mut self, [reads, writes]: [usize; 2]) -> bool {
        let enough = if self.direction == Write { self.stop_below } else { self.start_at };
        let drains = self.reads_owed == 0 && writes >= if reads == 0 { 1 } else { enough };
        std::mem::replace(&mut self.direction, Direction::new(drains)) != self.direction
    }
}
