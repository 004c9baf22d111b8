//! The counter's half of a pad is memoized for a few values, and
//! writes steer counters onto those values.
//!
//! The published pad falls to known plaintext and its MAC to forgery, because the combiner is
//! linear.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Result, Saved, Size, Warning, bad_input, saved};
use serde_json::json;

use super::policy::{Counts, Policy};
use super::settings::MemoSettings;
use super::split_pad::{Combiner, SplitPads};
use super::table::Table;
use crate::{
    Blueprint, Bytes, Counter, CounterFormat, Cx, Moment, Node, PadFunction, PadSource, Part,
    Profile, Stats, Threat, Value, Work, share, stats_of,
};

pub const PART: Part<Box<dyn PadSource>> =
    Part { name: "memoized", settings: MemoSettings::DECLARATIONS, build };

/// With fewer, a single hot line of a sample would bring in groups.
const FEWEST_READS_TO_INSERT: f64 = 4.0;

struct Memoized {
    settings: MemoSettings,
    pads: Rc<SplitPads>,
    policies: Vec<Policy>,
    epoch: u64,
    accesses: u64,
    has_new_groups: bool,
    /// When the counter's half of the latest pad is ready.
    computed: Moment,
    /// Whether the counter of the latest leaf to be fetched was neither cached nor memoized.
    is_leaf_slow: bool,
    /// Fetched counters that were memoized, and whose leaf was not slow.
    accelerated: u64,
}

saved!(Memoized {
    epoch, accesses, has_new_groups, computed;
    each policies;
    skip settings, pads, is_leaf_slow, accelerated
});

fn build(blueprint: &Blueprint) -> Result<Box<dyn PadSource>> {
    let settings: MemoSettings = blueprint.section();
    if !settings.entries.is_multiple_of(settings.group_size) {
        return Err(bad_input!(
            "memo.entries: {} do not make whole groups of {}",
            settings.entries,
            settings.group_size
        ));
    }
    Ok(Box::new(Memoized {
        pads: Rc::new(SplitPads::new(&blueprint.keys, settings.combiner, settings.levels)),
        policies: (0..settings.levels)
            .map(|_| Policy::new(&settings, Table::new(&settings)))
            .collect(),
        epoch: settings.epoch,
        settings,
        accesses: 0,
        has_new_groups: false,
        computed: Moment::default(),
        is_leaf_slow: false,
        accelerated: 0,
    }))
}

impl PadSource for Memoized {
    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn function(&self) -> Rc<dyn PadFunction> {
        self.pads.clone()
    }

    fn pad(&mut self, cx: &mut Cx, counter: &Counter) -> Value {
        let nonce = counter.nonce;
        if nonce.level >= self.policies.len() {
            return self.pads.ordinary.compute(cx, counter);
        }
        self.fill_new_groups(cx, counter.known);
        let pads = &self.pads;
        let address = cx.compute(Work::Aes(nonce.blocks()), [counter.asked.into()], |_| {
            pads.address_half(nonce)
        });
        let (work, memoized) = match self.policies[nonce.level].table.lookup(nonce.counter) {
            Some(ready) => (Work::Wires, ready.into()),
            None => (Work::Aes(nonce.blocks().min(2)), Value::NOTHING),
        };
        let half =
            cx.compute(work, [counter.known, memoized], |_| pads.counter_half(nonce.counter));
        self.computed = half.moment();
        let pad =
            cx.compute(Work::Logic(self.settings.latency), [address, half], |[address, half]| {
                pads.combine(address, half)
            });
        if pads.combiner == Combiner::Aes {
            cx.compute(Work::Aes(nonce.blocks()), [pad], |[pad]| *pad)
        } else {
            pad
        }
    }

    fn observe(&mut self, cx: &mut Cx, counter: &Counter, may_rewrite: bool) -> bool {
        let rewrites =
            self.read(counter.nonce.level, counter.nonce.counter, counter.was_fetched, may_rewrite);
        self.fill_new_groups(cx, counter.known);
        rewrites
    }

    fn advance(
        &mut self,
        level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<Range<usize>> {
        let Some(policy) = self.policies.get_mut(level) else {
            return format.advance(node, slot, 0);
        };
        let slots = policy.write(format, node, slot, false);
        if level == 0 && self.is_epoch_over() {
            self.end_epoch();
        }
        slots
    }

    fn rewrite(
        &mut self,
        level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<Range<usize>> {
        self.policies[level].write(format, node, slot, true)
    }

    /// Counters of a small region rise far faster per epoch than those of all memory would, so the
    /// epoch shrinks with the region, though not below one read and write of each of its lines.
    fn begin_ageing(&mut self, sampled: u64, lines: u64) {
        let least = (2 * sampled) as f64 / self.settings.epoch as f64;
        self.set_pace((sampled as f64 / lines as f64).max(least).min(1.0));
    }

    fn age(
        &mut self,
        level: usize,
        format: &dyn CounterFormat,
        node: &mut Node,
        slot: usize,
    ) -> Option<()> {
        let may_rewrite = self.settings.update_on_read;
        let Some(policy) = self.policies.get_mut(level) else {
            return format.advance(node, slot, 0).map(drop);
        };
        if policy.read(format.get(node, slot), true, Moment::default(), may_rewrite) {
            policy.write(format, node, slot, true)?;
        }
        policy.write(format, node, slot, false)?;
        // Each level ages alone, so the others' epochs stand still.
        if self.is_epoch_over() | self.is_epoch_over() {
            self.policies[level].end_epoch();
        }
        Some(())
    }

    /// The epoch shrinks with the sample, so that a counter rises as far in one as it really would.
    fn begin_living(&mut self, share: f64) {
        for policy in &mut self.policies {
            let limit = policy.table.limit;
            *policy = Policy::new(&self.settings, Table::new(&self.settings));
            policy.table.limit = limit;
        }
        self.accesses = 0;
        self.set_pace(
            share.max(FEWEST_READS_TO_INSERT / self.settings.insert_after as f64).min(1.0),
        );
    }

    fn recall(&mut self, level: usize, value: u64, may_rewrite: bool) -> bool {
        self.read(level, value, true, may_rewrite)
    }

    fn end_living(&mut self, values: &mut dyn Iterator<Item = u64>) {
        let growth = self.settings.epoch as f64 / self.epoch as f64;
        let balances: Vec<_> = self.policies.iter().map(|policy| policy.balance).collect();
        let (values, accesses): (Vec<_>, _) = (values.collect(), self.accesses);
        self.boot(&values, values.len() as u64);
        self.accesses = (accesses as f64 * growth) as u64;
        for (policy, balance) in self.policies.iter_mut().zip(balances) {
            // An overflow overdraws by as much in a sample as in the whole.
            policy.balance = balance.max((balance as f64 * growth) as i64);
        }
    }

    fn boot(&mut self, sample: &[u64], lines: u64) {
        self.set_pace(1.0);
        for (level, policy) in self.policies.iter_mut().enumerate() {
            policy.boot(if level == 0 { sample } else { &[] }, lines);
            policy.table.fill_new_groups(Moment::default);
        }
        self.accesses = 0;
        self.reset_stats();
    }

    fn embed_counters(&mut self, largest: u64) {
        self.settings.update_on_read = false;
        self.policies[0].table.limit = largest;
    }

    fn special_levels(&self) -> usize {
        self.policies.len()
    }

    fn describe(&self, profile: &mut Profile) {
        let MemoSettings { entries, group_size, evicted_groups, recent_values, .. } = self.settings;
        // Two AES results for each value, and a 16-byte counter for each group and candidate.
        let table = 32 * (entries + recent_values as u64)
            + 16 * (entries / group_size + evicted_groups as u64 + 32);
        profile.on_chip.push(("memoization", Size(table * self.policies.len() as u64)));
        profile.aes_blocks_per_line += if self.pads.combiner == Combiner::Aes { 10 } else { 5 };
        if self.pads.combiner == Combiner::Product {
            // Who reads a line sees it recur, and who forges one can give it old or foreign contents.
            let why = "the published combiner is linear, so known plaintext reveals other lines' pads and \
                       observed MACs allow forgeries; rmcc-hardened repairs it";
            profile.concede("linear-pads", Threat::ALL, why);
        }
    }

    fn report(&self, stats: &mut Stats) {
        let by_level = |figure: &dyn Fn(&Policy) -> serde_json::Value| {
            self.policies.iter().map(figure).collect::<Vec<_>>()
        };
        let accesses = self.policies[0].counts.reads + self.policies[0].counts.writes;
        stats.extend(stats_of(json!({
            "memo_hit_rate_by_level": by_level(&|policy| share(policy.counts.hits, policy.counts.reads).into()),
            "memo_hit_rate_on_miss_by_level": by_level(&|policy| share(policy.counts.hits_on_miss, policy.counts.reads_on_miss).into()),
            "memo_joint_hit_rate_on_miss": share(self.accelerated, self.policies[0].counts.reads_on_miss).filter(|_| self.policies.len() > 1),
            "memo_lines_per_value": self.policies[0].coverage(),
            "memo_budget_spent_by_level": by_level(&|policy| share(policy.counts.spent, accesses).into()),
            "memo_rewrites_by_level": by_level(&|policy| policy.counts.rewrites.into()),
            "memo_new_groups_by_level": by_level(&|policy| policy.table.insertions.into()),
            "memo_paused_epochs_by_level": by_level(&|policy| policy.counts.paused_epochs.into()),
        })));
    }

    fn reset_stats(&mut self) {
        self.accelerated = 0;
        for policy in &mut self.policies {
            (policy.counts, policy.table.insertions) = (Counts::default(), 0);
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let message = "the non-linear combiner is our stand-in, not Counter-light's circuit, and nobody has analysed it";
        let unanalysed = || Warning { code: "unanalysed-combiner", message: message.to_owned() };
        Vec::from_iter((self.pads.combiner == Combiner::Rounds).then(unanalysed))
    }
}

impl Memoized {
    #[inline]
    fn read(&mut self, level: usize, value: u64, was_fetched: bool, may_rewrite: bool) -> bool {
        let Some(policy) = self.policies.get_mut(level) else { return false };
        let (insertions, hits) = (policy.table.insertions, policy.counts.hits_on_miss);
        let rewrites = policy.read(
            value,
            was_fetched,
            self.computed,
            may_rewrite && self.settings.update_on_read,
        );
        let is_saved = policy.counts.hits_on_miss > hits;
        match level {
            0 => self.accelerated += u64::from(is_saved && !self.is_leaf_slow),
            1 => self.is_leaf_slow = was_fetched && !is_saved,
            _ => {}
        }
        self.has_new_groups |= policy.table.insertions != insertions;
        if level == 0 && self.is_epoch_over() {
            self.end_epoch();
        }
        rewrites
    }

    /// Scales all that is counted per epoch.
    fn set_pace(&mut self, scale: f64) {
        let scaled = |count: u64| ((count as f64 * scale).round() as u64).max(1);
        let MemoSettings { epoch, insert_after, storm_overflows, .. } = self.settings;
        let (epoch, insert_after, storm_overflows) =
            (scaled(epoch), scaled(insert_after), scaled(storm_overflows));
        let settings = MemoSettings { epoch, insert_after, storm_overflows, ..self.settings };
        self.epoch = epoch;
        self.policies.iter_mut().for_each(|policy| policy.set_pace(&settings));
    }

    /// Counts an access.
    #[inline]
    fn is_epoch_over(&mut self) -> bool {
        self.accesses += 1;
        if self.accesses >= self.epoch {
            self.accesses = 0;
        }
        self.accesses == 0
    }

    #[cold]
    fn end_epoch(&mut self) {
        self.policies.iter_mut().for_each(Policy::end_epoch);
        self.has_new_groups = true;
    }

    /// A new group's results take AES slots, and hits on it wait for them.
    #[inline]
    fn fill_new_groups(&mut self, cx: &mut Cx, start: Value) {
        if std::mem::take(&mut self.has_new_groups) {
            let work = Work::Aes(2 * self.settings.group_size as u32);
            for policy in &mut self.policies {
                policy
                    .table
                    .fill_new_groups(|| cx.compute(work, [start], |_| Bytes::ZERO).moment());
            }
        }
    }
}
