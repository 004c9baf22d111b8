//! Judges each command against the recent ones, pair by pair, by the standards' rules.
//! It shares only the device's table with the controller.

use std::collections::{BTreeSet, VecDeque};

use super::Issued;
use crate::channel::Command::{Activate, Precharge, PrechargeAll, Read, Refresh, Write};
use crate::device::Spec;

pub struct Checker {
    spec: Spec,
    /// Commands that can still bind, oldest first.
    recent: VecDeque<Issued>,
    last_refresh: [Option<u64>; 8],
    open: BTreeSet<(u8, u8, u8)>,
}

impl Checker {
    pub fn new(spec: Spec) -> Self {
        Self { spec, recent: VecDeque::new(), last_refresh: [None; 8], open: BTreeSet::new() }
    }

    /// Takes in a legal command, or names the rule that it breaks.
    pub fn check(&mut self, next: Issued) -> Result<(), &'static str> {
        if let Some(rule) = self.broken_rules(next).next() {
            return Err(rule);
        }
        match next.command {
            Activate => _ = self.open.insert(next.place()),
            Precharge => _ = self.open.remove(&next.place()),
            PrechargeAll => self.open.retain(|place| place.0 != next.rank),
            Refresh => self.last_refresh[usize::from(next.rank)] = Some(next.clock),
            Read | Write => {}
        }
        // But for tRFC, no rule reaches further back than this.
        let reach = self.spec.rc + self.spec.wr;
        self.recent.retain(|earlier| earlier.clock + reach > next.clock);
        self.recent.push_back(next);
        Ok(())
    }

    pub fn broken_rules(&self, next: Issued) -> impl Iterator<Item = &'static str> {
        let is_open = self.open.contains(&next.place());
        let bad_state = match next.command {
            Activate => is_open.then_some("ACT to an open bank"),
            Read | Write | Precharge => (!is_open).then_some("closed bank"),
            Refresh => {
                self.open.iter().any(|place| place.0 == next.rank).then_some("REF to an open rank")
            }
            PrechargeAll => None,
        };
        let refreshing = self.last_refresh[usize::from(next.rank)]
            .is_some_and(|start| next.clock < start + self.spec.rfc);
        let in_window = move |earlier: &&Issued| {
            (earlier.command, earlier.rank) == (Activate, next.rank)
                && next.clock < earlier.clock + self.spec.faw
        };
        let fifth = next.command == Activate && self.recent.iter().filter(in_window).count() >= 4;
        let pairs = self.recent.iter().rev().flat_map(move |&earlier| {
            let timing = self.spacing(earlier, next);
            let too_soon = timing.filter(|&(_, clocks)| next.clock < earlier.clock + clocks);
            [self.command_bus(earlier, next), self.data_bus(earlier, next), too_soon.map(|t| t.0)]
        });
        [bad_state, refreshing.then_some("tRFC"), fifth.then_some("tFAW")]
            .into_iter()
            .chain(pairs)
            .flatten()
    }

    fn command_bus(&self, earlier: Issued, next: Issued) -> Option<&'static str> {
        let is_long = matches!(earlier.command, Activate | Read | Write);
        let length = if is_long { self.spec.long_command } else { 1 };
        (next.clock < earlier.clock + length).then_some("command bus")
    }

    fn data_bus(&self, earlier: Issued, next: Issued) -> Option<&'static str> {
        let first_beat = |issued: Issued| match issued.command {
            Read => Some(issued.clock + self.spec.cl),
            Write => Some(issued.clock + self.spec.cwl),
            _ => None,
        };
        let (free, start) = (first_beat(earlier)? + self.spec.burst, first_beat(next)?);
        match (earlier.command, next.command) {
            _ if start < free => Some("overlapping bursts"),
            (Read, Write) if start < free + self.spec.turnaround => Some("turnaround"),
            (_, Read) if earlier.rank != next.rank && start < free + self.spec.rtrs => {
                Some("tRTRS")
            }
            _ => None,
        }
    }

    /// The rule between two commands to one rank, and the clocks that it asks for.
    fn spacing(&self, earlier: Issued, next: Issued) -> Option<(&'static str, u64)> {
        if earlier.rank != next.rank {
            return None;
        }
        let spec = &self.spec;
        let same_group = earlier.group == next.group;
        let is_rank_wide = |issued: Issued| matches!(issued.command, PrechargeAll | Refresh);
        let same_bank =
            earlier.place() == next.place() || is_rank_wide(earlier) || is_rank_wide(next);
        let last_write_beat = spec.cwl + spec.burst;
        Some(match (earlier.command, next.command) {
            (Activate, Activate | Refresh) if same_bank => ("tRC", spec.rc),
            (Activate, Activate) if same_group => ("tRRD_L", spec.rrd_l),
            (Activate, Activate) => ("tRRD_S", spec.rrd_s),
            (Activate, Read | Write) if same_bank => ("tRCD", spec.rcd),
            (Activate, Precharge | PrechargeAll) if same_bank => ("tRAS", spec.ras),
            (Precharge | PrechargeAll, Activate | Refresh) if same_bank => ("tRP", spec.rp),
            (Read, Precharge | PrechargeAll) if same_bank => ("tRTP", spec.rtp),
            (Write, Precharge | PrechargeAll) if same_bank => ("tWR", last_write_beat + spec.wr),
            (Read, Read) if same_group => ("tCCD_L", spec.ccd_l),
            (Write, Write) if same_group => ("tCCD_L_WR", spec.ccd_l_wr),
            (Read, Read) | (Write, Write) => ("tCCD_S", spec.ccd_s),
            (Write, Read) if same_group => ("tWTR_L", last_write_beat + spec.wtr_l),
            (Write, Read) => ("tWTR_S", last_write_beat + spec.wtr_s),
            _ => return None,
        })
    }
}
