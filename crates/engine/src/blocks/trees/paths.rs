//! Parts of a line's path, and where that path lies.

use std::ops::Range;

use super::Tree;
use crate::kernel::metadata_cache::Place;
use crate::{Counter, Cx, Fault, Line, NodeId, Nonce, Value};

impl Tree {
    /// Makes every write raise its leaf's counter at once, whatever the levels above do.
    pub fn update_leaves_eagerly(&mut self) {
        self.eager_levels = self.eager_levels.max(1);
    }

    /// Whether a line's leaf is in the metadata cache or on its way.
    #[inline]
    pub fn has_leaf(&self, line: Line) -> bool {
        self.shape.levels.len() == 1
            || self
                .cache
                .peek(self.shape.layout.line_of(self.leaf_of(line)))
                .is_some_and(|place| !matches!(place, Place::Lodged(_)))
    }

    /// A line's place in the order of the leaves' slots.
    #[inline]
    pub fn position_of(&self, line: Line) -> u64 {
        let (leaf, slot) = self.shape.layout.leaf_of(line);
        leaf * self.shape.levels[0].arity as u64 + slot as u64
    }

    /// How far apart the first positions of two machines' trees are.
    pub fn positions_in_a_tree(&self) -> u64 {
        self.shape.levels[0].reach * self.shape.levels[0].arity as u64
    }

    /// The positions under every leaf whose counter changed when `line` was last advanced.
    pub fn positions_under_raised_leaves(&mut self, line: Line) -> Range<u64> {
        let (leaf, arity) = (self.leaf_of(line).index, self.shape.levels[0].arity as u64);
        let leaves = self.relevelled_leaves.take().unwrap_or(leaf..leaf + 1);
        leaves.start * arity..leaves.end * arity
    }

    /// The counter of a line's leaf, without the leaf itself.
    #[inline]
    pub fn counter_above(
        &mut self,
        cx: &mut Cx,
        start: Value,
        line: Line,
        is_read: bool,
    ) -> Result<Counter, Fault> {
        if self.shape.levels.len() == 1 {
            return Ok(Counter::embedded(Nonce::new(line, 1, 0), start, start));
        }
        let leaf = self.leaf_of(line);
        let ((parent, slot), fetches) = (self.shape.parent_of(leaf), self.stats.fetches);
        let start = self.look_up(cx, start, line);
        let counter = self.anchor(cx, start, parent, slot, self.shape.layout.line_of(leaf))?;
        if is_read {
            self.count_read(line, parent, fetches);
        }
        Ok(counter)
    }

    /// Brings a line's path on chip, from `level` up.
    pub fn prefetch(
        &mut self,
        cx: &mut Cx,
        start: Value,
        line: Line,
        level: usize,
    ) -> Result<(), Fault> {
        let level = level.min(self.shape.levels.len() - 1);
        let node = (0..level).fold(self.leaf_of(line), |node, _| self.shape.parent_of(node).0);
        let start = self.look_up(cx, start, line);
        self.bring(cx, start, node, cx.prefetching.is_none()).map(drop)
    }

    /// Counts a read that has fetched nodes from `lowest` up since there were so many `fetches`,
    /// and whether any two of them and the line share a channel.
    #[inline]
    pub(super) fn count_read(&mut self, line: Line, lowest: NodeId, fetches: u64) {
        let (fetched, channels) =
            ((self.stats.fetches - fetches) as usize, self.channels.channels());
        let channel_of = |line: Line| 1u32 << self.channels.split(line.address()).0;
        let in_dram = fetched.min(self.shape.untrusted_levels().saturating_sub(lowest.level));
        let (mut used, mut node, mut collides) = (channel_of(line), lowest, in_dram >= channels);
        for _ in 0..if collides { 0 } else { in_dram } {
            let channel = channel_of(self.shape.layout.line_of(node));
            collides |= used & channel != 0;
            (used, node) = (used | channel, self.shape.parent_of(node).0);
        }
        self.stats.count_read(fetched, collides);
    }

    #[inline]
    fn leaf_of(&self, line: Line) -> NodeId {
        NodeId { level: 0, index: self.shape.layout.leaf_of(line).0 }
    }
}
