//! Counter formats: pure codecs over the 512 bits of a counter line.

pub mod monolithic;
pub mod morphable;
pub mod split;
mod start;
pub mod vault;

use std::ops::Range;

use cipherline_base::Picos;

pub(crate) use self::start::Start;
pub use self::start::{StartKind, StartSettings};
use crate::Node;
use crate::kernel::blueprint::slot;

slot! {
    /// The format of a tree's counters.
    "scheme.counters": Formats = "monolithic"
}

/// The format of each tree level from the leaves up. The last one serves all higher levels.
pub type Formats = Vec<std::rc::Rc<dyn CounterFormat>>;

/// Given the least value that an overflow could use, the one that a pad source would like.
pub type Preference<'a> = &'a dyn Fn(u64) -> Option<u64>;

/// How the counters of `arity` children are packed into one line.
///
/// The all-zero node holds all zeros. No method may panic on any bits, since a line that is only
/// encrypted, and not tagged, decrypts to noise when it is tampered with.
pub trait CounterFormat {
    /// How many counters a node holds.
    fn arity(&self) -> usize;

    /// How many of the low bits it uses. Up to 448 leave room for the node's tag; otherwise the
    /// tag goes into the sideband.
    fn bits(&self) -> usize;

    /// The time to extract one counter.
    fn decode_latency(&self) -> Picos {
        Picos::ZERO
    }

    /// The fewest bits of any counter that noise in one 128-bit block of the node changes, if it
    /// changes any. That is all that guards an encrypted leaf.
    fn fewest_scrambled_bits(&self) -> u32 {
        1
    }

    /// The counter in `slot`.
    fn get(&self, node: &Node, slot: usize) -> u64;

    /// Raises `slot` to exactly `value` if no other counter need change. If not, changes nothing.
    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool;

    /// Handles an overflow: gives `slot` and its neighbours one new value above all their old
    /// ones, and returns which they are, or `None` if the counters are exhausted. Where
    /// `prefer` has no wish, the format's own rule picks the value.
    fn relevel(&self, node: &mut Node, slot: usize, prefer: Preference<'_>)
    -> Option<Range<usize>>;

    /// A valid node of unrelated counters below 2^31, made from `random` words.
    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node;

    /// Raises `slot` by one, or to `at_least`. Returns the slots that changed, or `None` if the
    /// counters are exhausted.
    fn advance(&self, node: &mut Node, slot: usize, at_least: u64) -> Option<Range<usize>> {
        let value = self.get(node, slot).checked_add(1)?.max(at_least);
        if self.try_raise(node, slot, value) {
            return Some(slot..slot + 1);
        }
        self.relevel(node, slot, &|least| (value > least).then_some(value))
    }
}

#[cfg(test)]
mod tests;
