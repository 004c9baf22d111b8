//! How trials end, and their sums.

use cipherline_base::settings::Json;
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// An alarm after so many accesses. It is late if wrong data was returned before it.
    Detected {
        accesses: u64,
        is_late: bool,
    },
    Corrected,
    Harmless,
    /// Wrong data was returned, and no check objected.
    Corrupted,
    /// The adversary learned something about plaintext.
    Leaked,
    /// An alarm or wrong data before anything was tampered with.
    Malfunction,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub trials: u64,
    pub detected: u64,
    pub detected_late: u64,
    pub corrected: u64,
    pub harmless: u64,
    pub corrupted: u64,
    pub leaked: u64,
    pub malfunctions: u64,
    accesses: u64,
    most_accesses: Option<u64>,
}

impl Tally {
    pub fn add(&mut self, outcome: Outcome) {
        self.trials += 1;
        match outcome {
            Outcome::Detected { accesses, is_late } => {
                self.detected += 1;
                self.detected_late += u64::from(is_late);
                self.accesses += accesses;
                self.most_accesses = self.most_accesses.max(Some(accesses));
            }
            Outcome::Corrected => self.corrected += 1,
            Outcome::Harmless => self.harmless += 1,
            Outcome::Corrupted => self.corrupted += 1,
            Outcome::Leaked => self.leaked += 1,
            Outcome::Malfunction => self.malfunctions += 1,
        }
    }

    pub fn outcomes(&self) -> Json {
        json!({
            "detected": self.detected,
            "corrected": self.corrected,
            "harmless": self.harmless,
            "corrupted": self.corrupted,
            "leaked": self.leaked,
            "malfunction": self.malfunctions,
        })
    }

    pub fn accesses_to_detection(&self) -> Json {
        let mean = (self.detected > 0).then(|| self.accesses as f64 / self.detected as f64);
        json!({ "mean": mean, "max": self.most_accesses })
    }
}

/// A share of one or more `trials`, with its 95% Wilson score interval.
pub(crate) fn share(count: u64, trials: u64) -> Json {
    const Z: f64 = 1.959_963_984_540_054;
    let (k, n) = (count as f64, trials as f64);
    let (centre, spread) = (k + Z * Z / 2.0, Z * (k * (n - k) / n + Z * Z / 4.0).sqrt());
    let low = if count == 0 { 0.0 } else { (centre - spread) / (n + Z * Z) };
    let high = if count == trials { 1.0 } else { (centre + spread) / (n + Z * Z) };
    json!({ "count": count, "share": k / n, "low": low, "high": high })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_ends_where_the_score_is_1_96() {
        for (count, trials) in [(1, 29), (81, 263), (9_999, 10_000)] {
            let interval = share(count, trials);
            for (end, expected) in [("low", 1.96), ("high", -1.96)] {
                let (p, n) = (interval[end].as_f64().unwrap(), trials as f64);
                let score = (count as f64 - n * p) / (n * p * (1.0 - p)).sqrt();
                assert!((score - expected).abs() < 1e-3, "{interval}");
            }
        }
    }
}
