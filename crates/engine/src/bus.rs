//! What crosses the memory bus: counts always, and a log on request.

use crate::{Bytes, Line, Node, Traffic};

/// Lines read and written, by kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TrafficCounts([[u64; 2]; Traffic::ALL.len()]);

impl TrafficCounts {
    /// Lines of one kind read.
    pub fn reads(&self, kind: Traffic) -> u64 {
        self.0[kind as usize][0]
    }

    /// Lines of one kind written.
    pub fn writes(&self, kind: Traffic) -> u64 {
        self.0[kind as usize][1]
    }

    /// All lines moved.
    pub fn total(&self) -> u64 {
        self.0.as_flattened().iter().sum()
    }

    #[inline]
    pub(crate) fn count(&mut self, kind: Traffic, is_write: bool) {
        self.0[kind as usize][usize::from(is_write)] += 1;
    }
}

/// Transfers in the order in which the scheme made them, and the counters that it stored.
#[derive(Debug, Default)]
pub(crate) struct BusLog {
    pub transfers: Vec<Transfer>,
    pub counters: Vec<(Line, Node)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub line: Line,
    pub traffic: Traffic,
    pub is_write: bool,
    pub bytes: Option<Bytes>,
}

impl BusLog {
    #[cold]
    pub fn record(&mut self, line: Line, traffic: Traffic, is_write: bool, bytes: Option<Bytes>) {
        self.transfers.push(Transfer { line, traffic, is_write, bytes });
    }
}
