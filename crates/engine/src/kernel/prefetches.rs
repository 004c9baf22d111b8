//! Which prefetches are made, and the count of those that were useless.

use cipherline_base::{Archive, Picos, Saved, prefetch, saved};
use serde_json::json;

use super::blueprint::slot;
use crate::{Line, Stats, share, stats_of};

slot! {
    /// What decides whether a prefetch fetches its line, only its tree nodes, or nothing.
    "tree_prefetch.filter": Box<dyn PrefetchFilter> = "none", or "none"
}

/// Judges prefetches, under any scheme.
pub trait PrefetchFilter {
    /// What to do with a prefetch of `line`.
    fn judge(&mut self, line: Line, tally: PrefetchTally) -> Verdict;

    /// Saves or loads its state. Without this, no checkpoints are made.
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }
}

/// What has happened since boot.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct PrefetchTally {
    /// The time.
    pub now: Picos,
    /// Lines that memory has moved.
    pub transfers: u64,
    /// Prefetches that were judged.
    pub candidates: u64,
    /// Those whose line an instruction then needed, whether or not it was fetched.
    pub right: u64,
}

saved!(PrefetchTally { now, transfers, candidates, right });

impl Saved for dyn PrefetchFilter {
    fn exchange(&mut self, archive: &mut Archive) {
        self.checkpoint(archive);
    }
}

/// What to do with a prefetch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Read the line.
    FetchAll,
    /// Bring only its tree nodes on chip.
    NodesOnly,
    /// Nothing.
    Drop,
}

impl Saved for Verdict {
    fn exchange(&mut self, archive: &mut Archive) {
        let mut number = *self as usize;
        number.exchange(archive);
        *self = [Self::FetchAll, Self::NodesOnly, Self::Drop][number];
    }
}

/// Recent prefetches that are remembered, so that those not made can still prove right.
const REMEMBERED: usize = 1 << 14;

pub(crate) struct Prefetches {
    filter: Option<Box<dyn PrefetchFilter>>,
    tally: PrefetchTally,
    recent: Vec<Candidate>,
    counts: Counts,
}

saved!(Prefetches { tally, recent; each filter; skip counts });

#[derive(Clone, Copy, Default)]
struct Candidate {
    line: Option<Line>,
    was_fetched: bool,
    /// Nodes fetched for it that nothing has used yet.
    nodes: u8,
}

saved!(Candidate { line, was_fetched, nodes });

#[derive(Default)]
struct Counts {
    verdicts: [u64; 3],
    right: u64,
    used_lines: u64,
    nodes: u64,
    used_nodes: u64,
}

impl Prefetches {
    pub fn new(filter: Option<Box<dyn PrefetchFilter>>) -> Self {
        Self {
            filter,
            tally: PrefetchTally::default(),
            recent: Vec::new(),
            counts: Counts::default(),
        }
    }

    #[inline]
    pub fn judge(&mut self, line: Line, now: Picos, transfers: u64) -> Verdict {
        if self.recent.is_empty() {
            self.recent = vec![Candidate::default(); REMEMBERED];
        }
        let tally = PrefetchTally { now, transfers, ..self.tally };
        let verdict = self.filter.as_mut().map_or(Verdict::FetchAll, |it| it.judge(line, tally));
        let (slot, was_fetched) = (&mut self.recent[slot_of(line)], verdict == Verdict::FetchAll);
        if slot.line == Some(line) && !slot.was_fetched && !was_fetched {
            return Verdict::Drop;
        }
        *slot = Candidate { line: Some(line), was_fetched, nodes: 0 };
        self.tally.candidates += 1;
        self.counts.verdicts[verdict as usize] += 1;
        verdict
    }

    #[inline]
    pub fn foresee(&self, line: Line) {
        self.recent.get(slot_of(line)).inspect(|candidate| prefetch(*candidate));
    }

    /// An instruction needs `line`: it missed, or is the first to use what was prefetched.
    #[inline]
    pub fn note_demand(&mut self, line: Line, was_prefetched: bool) {
        let candidate = self.remembered(line).map(std::mem::take);
        let was_right = was_prefetched || candidate.is_some_and(|candidate| !candidate.was_fetched);
        self.tally.right += u64::from(was_right);
        self.counts.right += u64::from(was_right);
        self.counts.used_lines += u64::from(was_prefetched);
        self.counts.used_nodes += candidate.map_or(0, |candidate| candidate.nodes.into());
    }

    /// A node was fetched for the prefetch of `line`.
    #[inline]
    pub fn note_node(&mut self, line: Line) {
        self.counts.nodes += 1;
        self.remembered(line)
            .into_iter()
            .for_each(|candidate| candidate.nodes = candidate.nodes.saturating_add(1));
    }

    /// Another request used a node that was fetched for the prefetch of `line`.
    #[inline]
    pub fn note_node_use(&mut self, line: Line) {
        if let Some(candidate) = self.remembered(line).filter(|candidate| candidate.nodes > 0) {
            candidate.nodes -= 1;
            self.counts.used_nodes += 1;
        }
    }

    pub fn stats(&self) -> Stats {
        let Counts { verdicts: [lines, nodes_only, dropped], right, used_lines, nodes, used_nodes } =
            self.counts;
        // What was prefetched in the warm-up may be used after it.
        let (useless_lines, useless_nodes) =
            (lines.saturating_sub(used_lines), nodes.saturating_sub(used_nodes));
        let candidates = lines + nodes_only + dropped;
        stats_of(json!({
            "fetched": lines,
            "nodes_only": nodes_only,
            "dropped": dropped,
            "accuracy": share(right.min(candidates), candidates),
            "useless_lines": useless_lines,
            "nodes": nodes,
            "useless_nodes": useless_nodes,
            "useless_share": share(useless_lines + useless_nodes, lines + nodes),
        }))
    }

    pub fn is_filtered(&self) -> bool {
        self.filter.is_some()
    }

    pub fn reset_stats(&mut self) {
        self.counts = Counts::default();
    }

    #[inline]
    fn remembered(&mut self, line: Line) -> Option<&mut Candidate> {
        self.recent.get_mut(slot_of(line)).filter(|candidate| candidate.line == Some(line))
    }
}

#[inline]
fn slot_of(line: Line) -> usize {
    (line.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - REMEMBERED.ilog2())) as usize
}
