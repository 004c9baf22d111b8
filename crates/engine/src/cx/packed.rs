//! Untrusted memory in a run without bytes: only the counter lines that have been written.

use cipherline_base::{Archive, Saved};
use rustc_hash::FxHashMap;

use crate::{Line, Node};

/// Nodes lie in the tables themselves, so that finding one costs the host a single cache miss.
/// There are many tables, so that growth never holds two copies of more than a few.
pub(super) struct PackedStore([FxHashMap<u64, Node>; TABLES]);

impl Saved for PackedStore {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.exchange(archive);
    }
}

const TABLES: usize = 64;

impl Default for PackedStore {
    fn default() -> Self {
        Self(std::array::from_fn(|_| FxHashMap::default()))
    }
}

impl PackedStore {
    #[inline]
    pub fn get(&self, line: Line) -> Option<&Node> {
        self.0[line.0 as usize % TABLES].get(&(line.0 / TABLES as u64))
    }

    /// The node of `line`, all zeros if it is new.
    #[inline]
    pub fn entry(&mut self, line: Line) -> &mut Node {
        self.0[line.0 as usize % TABLES].entry(line.0 / TABLES as u64).or_default()
    }
}
