//! What is kept of the misses: their latencies, and the critical paths of a sample.
//!
//! A miss is a read of memory that an access waited for, be it the access's own or a late prefetch.

use std::collections::BTreeMap;

use cipherline_base::settings::Json;
use cipherline_base::{Picos, Ready};
use cipherline_engine::{Cause, Line, Path, PathStep};
use rustc_hash::FxHashMap;

use super::latencies::Latencies;
use super::limits::Limits;

/// The first misses are all probed. After so many probes, the chance of one halves.
const PROBES_PER_HALVING: u64 = 1024;

#[derive(Default)]
pub(crate) struct Misses {
    pub latencies: Latencies,
    /// Their count and their sum in picoseconds.
    by_tier: [(u64, u128); 2],
    /// Those of the requests that a server program has answered.
    pub requests: Latencies,
    /// Probes of demands and of prefetches. Were they counted together, timely prefetches would
    /// use them up.
    probes: [u64; 2],
    paths: u64,
    draw: u64,
    /// By the power of two of the latency, so that a rare slow probe speaks only for its like.
    classes: Vec<Class>,
    /// Only for `explain`, which probes every miss.
    pub examples: Option<Examples>,
    /// Lines that a prefetch has on their way, each with the moment at which an access needs it.
    pub(super) awaited_prefetches: FxHashMap<u64, Ready>,
    pub limits: Limits,
}

#[derive(Default, Clone)]
struct Class {
    /// Of all its misses.
    picos: u128,
    /// Of its probes by cause, each weighted by the misses that it stands for.
    probed: [f64; 4],
}

/// A probed miss.
#[derive(Clone)]
pub(crate) struct Miss {
    /// From 1, in the order of release.
    pub number: u64,
    pub core: u8,
    pub line: Line,
    pub is_prefetch: bool,
    pub issued: Picos,
    pub latency: Picos,
    pub path: Path,
    /// For each step of the path, if a bank served it and that was asked for.
    pub in_dram: Vec<Option<DramParts>>,
}

/// A fetch's time. The latencies of a link count as transfer.
#[derive(Clone, Copy)]
pub(crate) struct DramParts {
    pub refresh: Picos,
    pub queue: Picos,
    pub bank: Picos,
    pub transfer: Picos,
}

#[derive(Default)]
pub(crate) struct Examples {
    /// The misses asked for by number, once they have come.
    pub numbered: BTreeMap<u64, Option<Miss>>,
    pub slowest: Option<Miss>,
    /// The latest miss in each bin of the histogram, since the median is known only at the end.
    by_latency: BTreeMap<u64, Miss>,
}

impl Miss {
    /// Adds to its path what lay outside the engine: the wait for admission, any link and the
    /// fabric, whose latencies count as the memory's.
    pub fn with_ends(mut self, [down, up]: [Picos; 2], fabric: Picos) -> Self {
        let Path { admitted, steps, critical } = &mut self.path;
        let released = critical.iter().fold(*admitted, |time, &part| time + part);
        let (arrived, done) = (self.issued + down, self.issued + self.latency);
        let mut step = |name, cause: Cause, start: Picos, busy, end: Picos| {
            let queued = end - start - busy;
            critical[Cause::Queueing as usize] += queued;
            critical[cause as usize] += busy;
            let step = PathStep {
                name,
                cause,
                address: None,
                start,
                queued,
                end: Some(end),
                is_critical: true,
            };
            (end > start).then_some(step)
        };
        let before = [
            step("cross link", Cause::Dram, self.issued, down, arrived),
            step("wait for admission", Cause::Queueing, arrived, Picos::ZERO, *admitted),
        ];
        steps.splice(..0, before.into_iter().flatten());
        steps.extend(step("cross link", Cause::Dram, released, up, done - fabric));
        steps.extend(step("cross fabric", Cause::Dram, done - fabric, fabric, done));
        self
    }
}

impl Misses {
    /// If the next read is to be probed, it stands for two to the power of this many.
    #[inline]
    pub fn draw_probe(&mut self, is_prefetch: bool) -> Option<u8> {
        let probes = &mut self.probes[usize::from(is_prefetch)];
        let halvings = if self.examples.is_some() { 0 } else { *probes / PROBES_PER_HALVING };
        self.draw = self.draw.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let is_drawn = u64::from(self.draw.leading_zeros()) >= halvings;
        *probes += u64::from(is_drawn);
        is_drawn.then_some(halvings as u8)
    }

    #[inline]
    pub fn record(&mut self, tier: usize, latency: Picos) {
        self.latencies.record(latency);
        self.class_of(latency).picos += u128::from(latency.0);
        let (count, sum) = &mut self.by_tier[tier];
        (*count, *sum) = (*count + 1, *sum + u128::from(latency.0));
    }

    #[inline]
    fn class_of(&mut self, latency: Picos) -> &mut Class {
        let power = (latency.0 | 1).ilog2() as usize;
        if power >= self.classes.len() {
            self.classes.resize(power + 1, Class::default());
        }
        &mut self.classes[power]
    }

    pub fn mean_ns_in(&self, tier: usize) -> Option<f64> {
        let (count, sum) = self.by_tier[tier];
        (count > 0).then(|| sum as f64 / count as f64 / 1e3)
    }

    /// Takes the path of the miss that was just recorded.
    #[cold]
    pub fn record_path(&mut self, mut miss: Miss, halvings: u8) {
        miss.number = self.latencies.count();
        for (sum, part) in self.class_of(miss.latency).probed.iter_mut().zip(miss.path.critical) {
            *sum += part.0 as f64 * 2f64.powi(halvings.into());
        }
        self.paths += 1;
        let Some(examples) = &mut self.examples else { return };
        if let Some(place) = examples.numbered.get_mut(&miss.number) {
            *place = Some(miss.clone());
        }
        if examples.slowest.as_ref().is_none_or(|slowest| miss.latency > slowest.latency) {
            examples.slowest = Some(miss.clone());
        }
        examples.by_latency.insert(self.latencies.bin_of(miss.latency), miss);
    }

    /// A miss with the median latency.
    pub fn typical(&self) -> Option<&Miss> {
        let median = self.latencies.bin_of(self.latencies.quantile(0.5));
        self.examples.as_ref()?.by_latency.get(&median)
    }

    /// The exact mean. Each class is split as its probes are, or those of the next faster one.
    pub fn critical_path(&self) -> Json {
        let is_probed = |class: &&Class| class.probed != [0.0; 4];
        let (mut model, mut parts) = (self.classes.iter().find(is_probed), [0.0; 4]);
        for class in &self.classes {
            model = Some(class).filter(is_probed).or(model);
            let Some(Class { probed, .. }) = model else { break };
            let scale = class.picos as f64 / probed.iter().sum::<f64>();
            parts.iter_mut().zip(probed).for_each(|(part, probed)| *part += scale * probed);
        }
        let whole = parts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let mean_ns = self.latencies.mean_ns().filter(|_| self.paths > 0);
        let part = |cause: &Cause| {
            (cause.name(), Json::from(mean_ns.map(|mean| mean * parts[*cause as usize] / whole)))
        };
        let probes = ("misses", mean_ns.map(|_| self.paths).into());
        [probes].into_iter().chain(Cause::ALL.iter().map(part)).collect()
    }
}
