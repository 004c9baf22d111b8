//! What goes into the memory and what comes out.

use std::ops::{Index, IndexMut};

use cipherline_base::{Address, Picos};

use crate::device::BURST_BYTES;

/// Reads or writes. It indexes arrays of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Read, Self::Write];

    #[inline]
    pub fn new(is_write: bool) -> Self {
        if is_write { Self::Write } else { Self::Read }
    }

    #[inline]
    pub fn opposite(self) -> Self {
        Self::new(self == Self::Read)
    }
}

impl<T> Index<Direction> for [T; 2] {
    type Output = T;

    #[inline]
    fn index(&self, direction: Direction) -> &T {
        &self[direction as usize]
    }
}

impl<T> IndexMut<Direction> for [T; 2] {
    #[inline]
    fn index_mut(&mut self, direction: Direction) -> &mut T {
        &mut self[direction as usize]
    }
}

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
    pub(crate) fn direction(&self) -> Direction {
        Direction::new(self.is_write)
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
