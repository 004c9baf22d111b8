//! Untrusted memory in a run without bytes: only the counter lines that have been written.

use rustc_hash::FxHashMap;

use crate::{Line, Node};

/// Nodes live in fixed blocks so that growth never holds two copies of them.
const BLOCK_NODES: usize = 1 << 12;

#[derive(Default)]
pub(super) struct PackedStore {
    positions: FxHashMap<Line, usize>,
    blocks: Vec<Vec<Node>>,
}

impl PackedStore {
    #[inline]
    pub fn get(&self, line: Line) -> Option<&Node> {
        let position = *self.positions.get(&line)?;
        Some(&self.blocks[position / BLOCK_NODES][position % BLOCK_NODES])
    }

    /// The node of `line`, all zeros if it is new.
    #[inline]
    pub fn entry(&mut self, line: Line) -> &mut Node {
        let unused = self.positions.len();
        let position = *self.positions.entry(line).or_insert(unused);
        if position / BLOCK_NODES == self.blocks.len() {
            self.blocks.push(vec![Node::default(); BLOCK_NODES]);
        }
        &mut self.blocks[position / BLOCK_NODES][position % BLOCK_NODES]
    }
}
