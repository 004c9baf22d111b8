//! The interface between a workload and the simulator.

use cipherline_base::{Result, Size, Warning};

use crate::Record;

/// One program or trace: threads that share an address space.
pub trait Workload {
    /// What it is and what its records carry.
    fn description(&self) -> &Description;

    /// Replaces `records` with the next few thousand at most of `thread`; none means its end.
    ///
    /// A [`Barrier`](crate::Kind::Barrier) is the last record of its batch, and every thread has
    /// the same number of them. The caller asks for what follows one only when all the threads
    /// that it still runs have reached it; the workload silently brings the others there.
    fn fill(&mut self, thread: usize, records: &mut Vec<Record>) -> Result<()>;

    /// How much has been handed out, from 0 to 1, if that is known.
    fn fraction_done(&self) -> Option<f64>;

    /// Copies the present contents of memory at `address`. False if the workload has none.
    fn contents(&self, _address: u64, _bytes: &mut [u8]) -> bool {
        false
    }

    /// What to be careful of, given the records handed out so far.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

/// What a workload is and what its records carry.
#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    /// A program's name, or a trace's file name without its folder.
    pub name: String,
    /// The trace format, or `built-in`.
    pub format: &'static str,
    /// A built-in program's resolved parameters.
    pub parameters: serde_json::Map<String, serde_json::Value>,
    /// How many cores it needs.
    pub threads: usize,
    /// What spaces its records in time.
    pub pacing: Pacing,
    /// Whether its records are what was left after caches, so that none may be applied again.
    pub filtered: bool,
    /// Whether its addresses are physical.
    pub physical: bool,
    /// Whether loads carry dependences.
    pub has_dependences: bool,
    /// Whether it knows the contents of memory.
    pub has_contents: bool,
    /// The memory that it allocates, if that is known before it runs.
    pub footprint: Option<Size>,
}

/// What spaces a workload's records in time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pacing {
    /// A core that executes the instructions.
    Instructions,
    /// No core: loads and write-backs are offered in order, at most one per DRAM clock, and none
    /// before its [`Record::clock`].
    DramClock,
}
