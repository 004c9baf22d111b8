//! Layouts: which leaf counts for a line, and where each tree node lives.

pub mod linear;
mod per_vm;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use cipherline_base::{Archive, Result};

pub(crate) use self::per_vm::{LINES_PER_PLACE_LINE, PerVm, shuffling_mask};
use crate::kernel::blueprint::slot;
use crate::{Blueprint, Line, NodeId, Request, TreeLevel};

slot! {
    /// Where a tree's nodes are placed.
    "scheme.layout": Placement = "linear"
}

/// Lays out a tree of the given levels, from the first line after the data.
pub type Placement = fn(&Blueprint, &[TreeLevel]) -> Result<Rc<dyn Layout>>;

/// Two pure bijections: between data lines and leaf slots, and between nodes and their lines.
pub trait Layout {
    /// The leaf and slot that count for a data line.
    fn leaf_of(&self, line: Line) -> (u64, usize);

    /// The data line in a leaf's slot. It may lie beyond the end of the data.
    fn line_under(&self, leaf: u64, slot: usize) -> Line;

    /// Where a node below the root is stored.
    fn line_of(&self, node: NodeId) -> Line;

    /// The node stored in `line`, if any.
    fn node_in(&self, line: Line) -> Option<NodeId>;

    /// The first line after the tree.
    fn end(&self) -> Line;

    /// The tree must cover a multiple of so many lines, even if memory ends sooner.
    fn period(&self) -> u64 {
        1
    }

    /// Hears of each request before anything else is asked about its line.
    fn enter(&self, _request: Request) {}

    /// Saves or loads what it has learnt in [`Layout::enter`].
    fn checkpoint(&self, _archive: &mut Archive) {}
}

/// `value` divided by `divisor`, and the remainder. Arities are nearly always powers of two.
#[inline]
pub(crate) fn divide(value: u64, divisor: usize) -> (u64, usize) {
    let divisor = divisor as u64;
    if divisor.is_power_of_two() {
        (value >> divisor.trailing_zeros(), (value & (divisor - 1)) as usize)
    } else {
        (value / divisor, (value % divisor) as usize)
    }
}
