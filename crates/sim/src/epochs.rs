//! A run's course in a few epochs, to show whether it has converged.

use cipherline_base::settings::Json;
use cipherline_base::{Hertz, Picos};
use cipherline_engine::{Traffic, TrafficCounts};
use serde_json::json;

use crate::stream::Stream;

/// The length of a run may be unknown, so epochs merge in pairs whenever there are this many.
const MOST_EPOCHS: usize = 32;

#[derive(Default)]
pub(crate) struct Epochs {
    ends: Vec<Totals>,
    /// The fewest instructions in an epoch.
    length: u64,
}

/// Sums from the start of the measurement.
#[derive(Clone, Copy, Default)]
struct Totals {
    instructions: u64,
    time: Option<Picos>,
    data: u64,
    metadata: u64,
}

impl Epochs {
    /// Ends an epoch here, if it is long enough.
    pub fn note(&mut self, streams: &[Stream], traffic: &TrafficCounts, time: Option<Picos>) {
        let totals = Totals::new(streams, traffic, time);
        if totals.instructions <= self.last().instructions + self.length {
            return;
        }
        self.ends.push(totals);
        if self.ends.len() == MOST_EPOCHS {
            self.ends = self.ends.iter().copied().skip(1).step_by(2).collect();
            self.length = totals.instructions / self.ends.len() as u64;
        }
    }

    /// Ends the last epoch. A short one joins the one before.
    pub fn finish(&mut self, streams: &[Stream], traffic: &TrafficCounts, time: Option<Picos>) {
        let totals = Totals::new(streams, traffic, time);
        let mean = self.last().instructions / self.ends.len().max(1) as u64;
        if totals.instructions <= self.last().instructions + mean / 2 {
            self.ends.pop();
        }
        self.ends.push(totals);
    }

    /// `frequency` is the cores', unless the workload has no instructions.
    pub fn report(&self, frequency: Option<Hertz>) -> Json {
        let starts = [Totals::default()].into_iter().chain(self.ends.iter().copied());
        let epochs: Vec<_> =
            self.ends.iter().zip(starts).map(|(end, start)| end.since(start)).collect();
        let column = |figure: &dyn Fn(&Totals) -> Json| epochs.iter().map(figure).collect::<Json>();
        let ipc = |epoch: &Totals| {
            let cycles = epoch.time?.as_ns() * frequency?.0 as f64 / 1e9;
            (cycles > 0.0).then(|| epoch.instructions as f64 / cycles)
        };
        json!({
            "instructions": column(&|epoch| epoch.instructions.into()),
            "simulated_ns": column(&|epoch| epoch.time.map(Picos::as_ns).into()),
            "ipc": column(&|epoch| ipc(epoch).into()),
            "data_accesses": column(&|epoch| epoch.data.into()),
            "metadata_accesses": column(&|epoch| epoch.metadata.into()),
            "drift": self.drift(),
        })
    }

    /// How the cost of an instruction, in time or else in accesses, changes from the third quarter
    /// of the run to the last.
    fn drift(&self) -> Option<f64> {
        let (count, last) = (self.ends.len().checked_sub(4)? + 4, self.last());
        let (half, three_quarters) = (self.ends[count / 2 - 1], self.ends[count * 3 / 4 - 1]);
        let cost = |part: Totals| {
            part.time.map_or(part.data + part.metadata, |time| time.0) as f64
                / part.instructions as f64
        };
        Some(cost(last.since(three_quarters)) / cost(three_quarters.since(half)) - 1.0)
            .filter(|drift| drift.is_finite())
    }

    fn last(&self) -> Totals {
        self.ends.last().copied().unwrap_or_default()
    }
}

impl Totals {
    fn new(streams: &[Stream], traffic: &TrafficCounts, time: Option<Picos>) -> Self {
        let data = traffic.reads(Traffic::Data) + traffic.writes(Traffic::Data);
        let instructions = streams.iter().map(|stream| stream.taken).sum();
        Self { instructions, time, data, metadata: traffic.total() - data }
    }

    fn since(self, start: Self) -> Self {
        Self {
            instructions: self.instructions - start.instructions,
            time: self
                .time
                .map(|time| Picos(time.0.saturating_sub(start.time.unwrap_or_default().0))),
            data: self.data - start.data,
            metadata: self.metadata - start.metadata,
        }
    }
}
