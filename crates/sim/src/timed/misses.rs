//! What is kept of the misses: their latencies, and the critical paths of a sample.

use std::collections::BTreeMap;

use cipherline_base::Picos;
use cipherline_base::settings::Json;
use cipherline_engine::{Cause, Line, Path, PathStep};
use hdrhistogram::Histogram;
use serde_json::json;

/// The first misses are all probed. After so many probes, the chance of one halves.
const PROBES_PER_HALVING: u64 = 1024;

pub(crate) struct Misses {
    /// Picoseconds to three significant digits.
    histogram: Histogram<u64>,
    sum: u128,
    probes: u64,
    draw: u64,
    /// Time on critical paths by cause, each probe weighted by the misses that it stands for.
    critical: [f64; 4],
    /// Only for `explain`, which probes every miss.
    pub examples: Option<Examples>,
}

/// A probed miss.
#[derive(Clone)]
pub(crate) struct Miss {
    /// From 1, in the order of release.
    pub number: u64,
    pub core: u8,
    pub line: Line,
    pub issued: Picos,
    pub latency: Picos,
    pub path: Path,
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
    /// Adds to its path what lay outside the engine: the wait for admission, and any link, whose
    /// latencies `down` and `up` count as the memory's.
    pub fn with_ends(mut self, [down, up]: [Picos; 2]) -> Self {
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
        steps.extend(step("cross link", Cause::Dram, released, up, done));
        self
    }
}

impl Default for Misses {
    fn default() -> Self {
        let histogram = Histogram::new(3).expect("three digits are allowed");
        Self { histogram, sum: 0, probes: 0, draw: 0, critical: [0.0; 4], examples: None }
    }
}

impl Misses {
    /// If the next miss is to be probed, it stands for two to the power of this many.
    #[inline]
    pub fn draw_probe(&mut self) -> Option<u8> {
        let halvings = if self.examples.is_some() { 0 } else { self.probes / PROBES_PER_HALVING };
        self.draw = self.draw.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let is_drawn = u64::from(self.draw.leading_zeros()) >= halvings;
        self.probes += u64::from(is_drawn);
        is_drawn.then_some(halvings as u8)
    }

    #[inline]
    pub fn record(&mut self, latency: Picos) {
        self.histogram.record(latency.0).expect("the histogram grows as needed");
        self.sum += u128::from(latency.0);
    }

    /// Takes the path of the miss that was just recorded.
    #[cold]
    pub fn record_path(&mut self, miss: Miss, halvings: u8) {
        for (sum, part) in self.critical.iter_mut().zip(miss.path.critical) {
            *sum += part.0 as f64 * 2f64.powi(halvings.into());
        }
        let Some(examples) = &mut self.examples else { return };
        if let Some(place) = examples.numbered.get_mut(&miss.number) {
            *place = Some(miss.clone());
        }
        if examples.slowest.as_ref().is_none_or(|slowest| miss.latency > slowest.latency) {
            examples.slowest = Some(miss.clone());
        }
        examples.by_latency.insert(self.histogram.lowest_equivalent(miss.latency.0), miss);
    }

    pub fn count(&self) -> u64 {
        self.histogram.len()
    }

    /// A miss with the median latency.
    pub fn typical(&self) -> Option<&Miss> {
        let median = self.histogram.lowest_equivalent(self.histogram.value_at_quantile(0.5));
        self.examples.as_ref()?.by_latency.get(&median)
    }

    /// The exact mean and three percentiles in nanoseconds, each null if there were no misses.
    pub fn latency(&self) -> Json {
        let percentile = |quantile| {
            let value =
                self.histogram.median_equivalent(self.histogram.value_at_quantile(quantile));
            (self.count() > 0).then(|| Picos(value).as_ns())
        };
        json!({
            "mean": self.mean_ns(),
            "p50": percentile(0.5),
            "p99": percentile(0.99),
            "p999": percentile(0.999),
        })
    }

    /// The exact mean, split in the proportions of the probes.
    pub fn critical_path(&self) -> Json {
        let whole = self.critical.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let part = |cause: &Cause| {
            let ns = self.mean_ns().map(|mean| mean * self.critical[*cause as usize] / whole);
            (cause.name(), Json::from(ns))
        };
        let probes = ("misses", self.mean_ns().map(|_| self.probes).into());
        [probes].into_iter().chain(Cause::ALL.iter().map(part)).collect()
    }

    fn mean_ns(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.sum as f64 / self.count() as f64 / 1e3)
    }
}
