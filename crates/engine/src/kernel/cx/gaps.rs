//! The distribution of how much later a line's counter arrives than the line.

use cipherline_base::Picos;
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::{Stats, share, stats_of};

const BIN_NS: i64 = 5;
/// Bins on each side of zero. The outermost two are open-ended.
const BINS: i64 = 11;

#[derive(Default)]
pub(super) struct Gaps {
    pairs: u64,
    /// The first arrival of each pair that still lacks its second.
    waiting: FxHashMap<u64, Picos>,
    counts: [u64; 2 * BINS as usize],
}

impl Gaps {
    pub fn new_pair(&mut self) -> u64 {
        self.pairs += 1;
        self.pairs
    }

    pub fn arrive(&mut self, pair: u64, is_counter: bool, now: Picos) {
        let Some(first) = self.waiting.remove(&pair) else {
            self.waiting.insert(pair, now);
            return;
        };
        let lateness = (now - first).0 as i64 * if is_counter { 1 } else { -1 };
        let bin = (lateness - 1).div_euclid(BIN_NS * 1000).clamp(-BINS, BINS - 1);
        self.counts[(bin + BINS) as usize] += 1;
    }

    pub fn report(&self) -> Stats {
        if self.pairs == 0 {
            return Stats::new();
        }
        let late = self.counts[BINS as usize..].iter().sum();
        stats_of(json!({
            "late_counter_share": share(late, self.pairs),
            "counter_lateness_edges_ns": (1 - BINS..BINS).map(|edge| edge * BIN_NS).collect::<Vec<_>>(),
            "counter_lateness_counts": self.counts,
        }))
    }
}
