//! The distribution of miss latencies.

use cipherline_base::Picos;
use cipherline_base::settings::Json;
use hdrhistogram::Histogram;
use serde_json::json;

pub(crate) struct Latencies {
    /// Picoseconds to three significant digits.
    histogram: Histogram<u64>,
    sum: u128,
}

impl Default for Latencies {
    fn default() -> Self {
        Self { histogram: Histogram::new(3).expect("three digits are allowed"), sum: 0 }
    }
}

impl Latencies {
    #[inline]
    pub fn record(&mut self, latency: Picos) {
        self.histogram.record(latency.0).expect("the histogram grows as needed");
        self.sum += u128::from(latency.0);
    }

    /// The exact mean and three percentiles in nanoseconds, each null if there were no misses.
    pub fn summary(&self) -> Json {
        let count = self.histogram.len();
        let percentile = |quantile| {
            let value =
                self.histogram.median_equivalent(self.histogram.value_at_quantile(quantile));
            (count > 0).then(|| Picos(value).as_ns())
        };
        json!({
            "mean": (count > 0).then(|| self.sum as f64 / count as f64 / 1e3),
            "p50": percentile(0.5),
            "p99": percentile(0.99),
            "p999": percentile(0.999),
        })
    }
}
