//! What goes into the memory and what comes out.

use cipherline_base::{Address, Picos};

use crate::device::BURST_BYTES;

/// Index of reads in whatever is kept per direction.
pub(crate) const READ: usize = 0;
/// Index of writes in whatever is kept per direction.
pub(crate) const WRITE: usize = 1;

/// A read or a write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Access {
    /// Its first byte, which alone decides the channel, bank and row.
    pub address: Address,
    /// Its length. A DDR device moves it in bursts of 64 B.
    pub bytes: u32,
    /// Whether it is a write.
    pub is_write: bool,
    /// The caller's name for it, returned in a read's [`Completion`].
    pub tag: u64,
}

/// The end of a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Completion {
    /// The tag of the read.
    pub tag: u64,
    /// When its last byte arrives.
    pub time: Picos,
}

impl Access {
    #[inline]
    pub(crate) fn direction(&self) -> usize {
        usize::from(self.is_write)
    }

    #[inline]
    pub(crate) fn first_burst(&self) -> u64 {
        self.address.0 / u64::from(BURST_BYTES)
    }

    /// Whether every byte of `other` is one of ours.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let offset = other.address.0.checked_sub(self.address.0);
        let slack = self.bytes.checked_sub(other.bytes);
        offset.zip(slack).is_some_and(|(offset, slack)| offset <= slack.into())
    }
}
