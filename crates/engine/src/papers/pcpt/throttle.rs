//! Tree-aware prefetching (section III-C). Each epoch's accuracy and bus utilisation decide whether
//! the next epoch's prefetches fetch a line and its nodes, only its nodes, or nothing.

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Picos, Result, Saved, saved, section};

use crate::{Blueprint, Line, Part, PrefetchFilter, PrefetchTally, Verdict, share};

pub const PART: Part<Box<dyn PrefetchFilter>> =
    Part { name: "adaptive", settings: ThrottleSettings::DECLARATIONS, build };

section! {
    struct ThrottleSettings in "tree_prefetch" {
        /// The period over which accuracy and utilisation are measured.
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

struct Throttle {
    settings: ThrottleSettings,
    /// Transfers that an epoch has room for.
    peak: f64,
    verdict: Verdict,
    accuracy: f64,
    start: PrefetchTally,
}

saved!(Throttle { verdict, accuracy, start; skip settings, peak });

fn build(blueprint: &Blueprint) -> Result<Box<dyn PrefetchFilter>> {
    let settings: ThrottleSettings = blueprint.section();
    let bytes = blueprint.memory.peak_bytes_per_second * settings.epoch.as_ns() / 1e9;
    let (peak, start) = (bytes / blueprint.line_bytes as f64, PrefetchTally::default());
    Ok(Box::new(Throttle { settings, peak, verdict: Verdict::FetchAll, accuracy: 1.0, start }))
}

impl PrefetchFilter for Throttle {
    fn judge(&mut self, _: Line, tally: PrefetchTally) -> Verdict {
        let (settings, start) = (&self.settings, self.start);
        if tally.now < start.now + settings.epoch {
            return self.verdict;
        }
        let epochs = (tally.now - start.now).0 as f64 / settings.epoch.0 as f64;
        let utilisation = (tally.transfers - start.transfers) as f64 / (self.peak * epochs);
        let accuracy = share(tally.right - start.right, tally.candidates - start.candidates);
        (self.accuracy, self.start) = (accuracy.unwrap_or(self.accuracy), tally);
        self.verdict = if self.accuracy > settings.high_accuracy
            || self.accuracy > settings.good_accuracy && utilisation < settings.low_utilisation
        {
            Verdict::FetchAll
        } else if utilisation > settings.high_utilisation {
            Verdict::Drop
        } else {
            Verdict::NodesOnly
        };
        self.verdict
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }
}
