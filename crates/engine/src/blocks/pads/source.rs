//! What a source of pads is, and what it is given.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::{Archive, Saved, Warning, saved};

use crate::kernel::blueprint::slot;
use crate::{
    AddressSpace, Bytes, CounterFormat, Cx, Line, Moment, Node, Profile, Stats, Value, Verified,
};

slot! {
    /// Where a tree's pads come from, and what picks each counter's next value.
    "scheme.pads": Box<dyn PadSource> = "computed"
}

/// What a pad is made for. It must never protect two different plaintexts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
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

saved!(Nonce { line, level, counter, space });

/// A counter on its way to a pad.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Counter {
    /// Its value and what it protects.
    pub nonce: Nonce,
    /// When its line was asked for, and so work on the address alone could begin.
    pub asked: Moment,
    /// When its node reached the chip.
    pub arrived: Moment,
    /// When the value is at hand. Whatever uses the value must wait for this.
    pub known: Value,
    /// The checks of its node and of that node's ancestors.
    pub checked: Verified,
    /// Whether this request had to fetch it.
    pub was_fetched: bool,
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
    fn pad(&mut self, cx: &mut Cx, counter: &Counter) -> Value;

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

    /// Raises a counter for a rewrite that [`PadSource::observe`] asked for.
    fn rewrite(
        &mut self,
        level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<Range<usize>> {
        self.advance(level, format, node, slot)
    }

    /// Says that the ageing of so many `sampled` lines is to stand for that of all `lines`.
    fn begin_ageing(&mut self, _sampled: u64, _lines: u64) {}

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

    /// Starts afresh, for counters that stand for all others and have this `share` of the accesses.
    fn begin_living(&mut self, _share: f64) {}

    /// Like [`PadSource::observe`], for a read of `value` while counters age.
    fn recall(&mut self, _level: usize, _value: u64, _may_rewrite: bool) -> bool {
        false
    }

    /// Ends that. The data's counters now have these `values`.
    fn end_living(&mut self, _values: &mut dyn Iterator<Item = u64>) {}

    /// How many levels, from the leaves up, have an update policy of their own.
    fn special_levels(&self) -> usize {
        0
    }

    /// Learns from a read that has passed its checks under the latest pad's `counter`. If the
    /// caller `may_rewrite` the line, says whether it should, to give it a better counter.
    fn observe(&mut self, _cx: &mut Cx, _counter: &Counter, _may_rewrite: bool) -> bool {
        false
    }

    /// Says that counters travel with their data: reads rewrite nothing, and no counter above
    /// `largest` is of use.
    fn embed_counters(&mut self, _largest: u64) {}

    /// Ends any ageing. The `sample` of data counters stands for all `lines`.
    fn boot(&mut self, _sample: &[u64], _lines: u64) {}

    /// Adds its on-chip storage, its demand for AES blocks and any weakness.
    fn describe(&self, profile: &mut Profile);

    /// Adds its figures.
    fn report(&self, _stats: &mut Stats) {}

    /// Starts a new measurement window.
    fn reset_stats(&mut self) {}

    /// Saves or loads its state. Without this, no checkpoints are made.
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }

    /// What to be careful of in its results.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

impl Counter {
    /// A counter that is at hand, and that nothing checks.
    #[inline]
    pub fn on_chip(nonce: Nonce) -> Self {
        Self { was_fetched: false, ..Self::embedded(nonce, Value::NOTHING, Value::NOTHING) }
    }

    /// A counter that came with its line, which was `asked` for, and that no tree has checked.
    #[inline]
    pub fn embedded(nonce: Nonce, asked: Value, known: Value) -> Self {
        let (asked, arrived) = (asked.moment(), known.moment());
        Self { nonce, asked, arrived, known, checked: Verified::UNCHECKED, was_fetched: true }
    }
}

impl Nonce {
    /// The nonce of a `line` of the first address space, under a counter of `level`.
    #[inline]
    pub fn new(line: Line, level: usize, counter: u64) -> Self {
        Self { line, level, counter, space: AddressSpace(0) }
    }

    /// Its counter ‖ its line, as XTS numbers a data unit.
    #[inline]
    pub fn unit(&self) -> u128 {
        u128::from(self.counter) << 64 | u128::from(self.line.0)
    }

    /// AES blocks in its pad and mask together.
    #[inline]
    pub fn blocks(&self) -> u32 {
        if self.level == 0 { 5 } else { 1 }
    }
}

impl Saved for dyn PadSource {
    fn exchange(&mut self, archive: &mut Archive) {
        self.checkpoint(archive);
    }
}
