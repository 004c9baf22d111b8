//! Pad sources: where a line's pad and MAC mask come from, and which counter value comes next.

mod computed;

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::Warning;

use crate::{
    AddressSpace, Bytes, CounterFormat, Cx, Line, Node, Part, Profile, Stats, Value, Verified,
};

pub(crate) const PARTS: &[Part<Box<dyn PadSource>>] = &[computed::PART];

/// What a pad is made for. It must never protect two different plaintexts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nonce {
    /// The protected line.
    pub line: Line,
    /// The level of the node that holds the counter: 0 for a data line, which needs a pad and a
    /// mask, and more for a tree node, which needs only a mask.
    pub level: usize,
    /// The counter's value.
    pub counter: u64,
    /// The line's owner.
    pub space: AddressSpace,
}

/// A counter on its way from the tree to a pad.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Counter {
    /// Its value and what it protects.
    pub nonce: Nonce,
    /// When the value is at hand. Whatever uses the value must wait for this.
    pub known: Value,
    /// The checks of its node and of that node's ancestors.
    pub checked: Verified,
    /// Whether this request had to fetch it.
    pub was_fetched: bool,
}

/// Why a pad is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To decrypt or check a line that was asked for.
    Read,
    /// To write a line, or to rewrite it after an overflow.
    Write,
}

/// The bytes of pads, as a pure function of the keys.
pub trait PadFunction {
    /// The pad in the line's bytes, and the MAC mask in the sideband's first word.
    fn pad(&self, nonce: Nonce) -> Bytes;
}

/// Delivers pads, at whatever cost its hardware has, and picks each counter's next value.
pub trait PadSource {
    /// What its pads are, for the boot image.
    fn function(&self) -> Rc<dyn PadFunction>;

    /// The bytes of [`PadFunction::pad`] for `counter`.
    fn pad(&mut self, cx: &mut Cx, counter: &Counter, purpose: Purpose) -> Value;

    /// Raises a counter for a write. Returns the changed slots, or `None` on exhaustion.
    fn advance(
        &mut self,
        _level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<Range<usize>> {
        format.advance(node, slot, 0)
    }

    /// Does to a counter, and to this source, what reading and then writing its line would.
    fn age(
        &mut self,
        level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<()> {
        self.advance(level, format, node, slot).map(drop)
    }

    /// How many levels, from the leaves up, have an update policy of their own.
    fn special_levels(&self) -> usize {
        0
    }

    /// Whether a line that was just read should be rewritten, to give it a better counter.
    fn wants_rewrite(&mut self, _nonce: Nonce) -> bool {
        false
    }

    /// Adds its on-chip storage and its demand for AES blocks.
    fn describe(&self, profile: &mut Profile);

    /// Adds its figures.
    fn report(&self, _stats: &mut Stats) {}

    /// Starts a new measurement window.
    fn reset_stats(&mut self) {}

    /// Its known weaknesses.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

impl Nonce {
    /// The nonce of a `line` of the first address space, under a counter of `level`.
    #[inline]
    pub fn new(line: Line, level: usize, counter: u64) -> Self {
        Self { line, level, counter, space: AddressSpace(0) }
    }

    /// AES blocks in its pad and mask together.
    #[inline]
    pub fn blocks(&self) -> u32 {
        if self.level == 0 { 5 } else { 1 }
    }
}
