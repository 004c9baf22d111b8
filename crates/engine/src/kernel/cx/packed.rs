//! Untrusted memory in a run without bytes: only the counter lines that have been written.

use cipherline_base::{Archive, Saved, WordMap, prefetch};

use crate::{Line, Node, Soon};

/// Each table has nodes and their positions. There are many, so that growth never holds two copies
/// of more than a few.
pub(super) struct PackedStore([(WordMap, Vec<Node>); TABLES]);

const TABLES: usize = 64;

impl Saved for PackedStore {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.exchange(archive);
    }
}

impl Default for PackedStore {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Default::default()))
    }
}

impl PackedStore {
    #[inline]
    pub fn foresee(&self, line: Line, soon: Soon) {
        match soon {
            Soon::Later => self.0[line.0 as usize % TABLES].0.foresee(line.0),
            Soon::Next => self.get(line).into_iter().for_each(prefetch),
        }
    }

    #[inline]
    pub fn get(&self, line: Line) -> Option<&Node> {
        let (positions, nodes) = &self.0[line.0 as usize % TABLES];
        positions.get(line.0).map(|position| &nodes[position as usize])
    }

    /// The node of `line`, all zeros if it is new.
    #[inline]
    pub fn entry(&mut self, line: Line) -> &mut Node {
        let (positions, nodes) = &mut self.0[line.0 as usize % TABLES];
        let position = positions.number(line.0) as usize;
        if position == nodes.len() {
            nodes.push(Node::default());
        }
        &mut nodes[position]
    }
}
