//! Tree-aware prefetching (PCPT, section III-C), and the count of useless prefetches under any scheme.
//!
//! Each epoch's accuracy and bus utilisation decide whether the next epoch's prefetches fetch a line
//! and its nodes, only its nodes, or nothing.

use cipherline_base::{Archive, Picos, Saved, prefetch, saved, section};
use serde_json::json;

use crate::{Blueprint, Line, Stats, share, stats_of};

section! {
    pub(crate) struct ThrottleSettings in "tree_prefetch" {
        /// Whether accuracy and utilisation decide what a prefetch fetches.
        adaptive: bool = "false";
        /// The period over which both are measured.
        epoch: Picos = "100us", "1ns" ..= "1s";
        /// Above this accuracy, everything is fetched.
        high_accuracy: f64 = "90%", "0" ..= "1";
        /// Above this accuracy, everything is fetched while utilisation is low.
        good_accuracy: f64 = "70%", "0" ..= "1";
        /// Utilisation below this is low.
        low_utilisation: f64 = "50%", "0" ..= "1";
        /// Above this utilisation, the remaining prefetches are dropped; below it they fetch only nodes.
        high_utilisation: f64 = "85%", "0" ..= "1";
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

pub(crate) struct Throttle {
    settings: ThrottleSettings,
    /// Transfers that an epoch has room for.
    peak: f64,
    verdict: Verdict,
    accuracy: f64,
    epoch: Epoch,
    recent: Vec<Candidate>,
    counts: Counts,
}

saved!(Throttle { verdict, accuracy, epoch, recent; skip settings, peak, counts });

#[derive(Default)]
struct Epoch {
    start: Picos,
    transfers_at_start: u64,
    candidates: u64,
    right: u64,
}

saved!(Epoch { start, transfers_at_start, candidates, right });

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

impl Throttle {
    pub fn new(blueprint: &Blueprint) -> Self {
        let settings: ThrottleSettings = blueprint.section();
        let peak = blueprint.memory.peak_bytes_per_second * settings.epoch.as_ns()
            / 1e9
            / blueprint.line_bytes as f64;
        let (epoch, counts) = Default::default();
        Self {
            settings,
            peak,
            verdict: Verdict::FetchAll,
            accuracy: 1.0,
            epoch,
            recent: Vec::new(),
            counts,
        }
    }

    #[inline]
    pub fn judge(&mut self, line: Line, now: Picos, transfers: u64) -> Verdict {
        if self.recent.is_empty() {
            self.recent = vec![Candidate::default(); REMEMBERED];
        }
        if self.settings.adaptive && now >= self.epoch.start + self.settings.epoch {
            self.end_epoch(now, transfers);
        }
        let (slot, was_fetched) =
            (&mut self.recent[slot_of(line)], self.verdict == Verdict::FetchAll);
        if slot.line == Some(line) && !slot.was_fetched && !was_fetched {
            return Verdict::Drop;
        }
        *slot = Candidate { line: Some(line), was_fetched, nodes: 0 };
        self.epoch.candidates += 1;
        self.counts.verdicts[self.verdict as usize] += 1;
        self.verdict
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
        self.epoch.right += u64::from(was_right);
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

    pub fn is_adaptive(&self) -> bool {
        self.settings.adaptive
    }

    pub fn reset_stats(&mut self) {
        self.counts = Counts::default();
    }

    #[cold]
    fn end_epoch(&mut self, now: Picos, transfers: u64) {
        let epochs = (now - self.epoch.start).0 as f64 / self.settings.epoch.0 as f64;
        let utilisation = (transfers - self.epoch.transfers_at_start) as f64 / (self.peak * epochs);
        self.accuracy = share(self.epoch.right, self.epoch.candidates).unwrap_or(self.accuracy);
        let ThrottleSettings {
            high_accuracy,
            good_accuracy,
            low_utilisation,
            high_utilisation,
            ..
        } = self.settings;
        self.verdict = if self.accuracy > high_accuracy
            || self.accuracy > good_accuracy && utilisation < low_utilisation
        {
            Verdict::FetchAll
        } else if utilisation > high_utilisation {
            Verdict::Drop
        } else {
            Verdict::NodesOnly
        };
        self.epoch = Epoch { start: now, transfers_at_start: transfers, ..Epoch::default() };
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
