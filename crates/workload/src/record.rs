//! One entry of a thread's stream.

/// A memory access and the work before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Record {
    /// The byte address.
    pub address: u64,
    /// The bytes loaded or stored, little-endian, if the workload has contents.
    pub value: u64,
    /// The earliest DRAM clock at which it may be offered, under [`Pacing::DramClock`].
    ///
    /// [`Pacing::DramClock`]: crate::Pacing::DramClock
    pub clock: u64,
    /// Instructions since the previous record that touch no memory.
    pub gap: u32,
    /// Names the instruction, for prefetchers. 0 if unknown.
    pub pc: u32,
    /// The load that produced the address, counted in this thread's loads: 1 is the latest
    /// before this record. 0 means none, or one too far back to matter.
    pub dependence: u16,
    /// Bytes accessed. An access lies within one line.
    pub size: u8,
    /// What it does.
    pub kind: Kind,
}

/// What a record does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// One instruction that reads memory.
    Load,
    /// One instruction that writes memory.
    Store,
    /// A line written to memory, in a trace whose caches were already applied. No instruction.
    Writeback,
    /// No access, only the `gap`.
    #[default]
    Compute,
    /// After the `gap`, the thread waits until all threads of its program have got this far.
    Barrier,
}

impl Record {
    /// An access of a filtered trace, which names a line by any one of its bytes.
    #[inline]
    pub(crate) fn of_line(kind: Kind, address: u64) -> Self {
        Self { address, kind, size: 1, ..Self::default() }
    }

    /// Instructions in this record, the gap included.
    #[inline]
    pub fn instructions(&self) -> u64 {
        u64::from(self.gap) + u64::from(matches!(self.kind, Kind::Load | Kind::Store))
    }
}
