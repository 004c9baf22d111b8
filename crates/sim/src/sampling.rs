//! Sampling: in each period one window is timed, and the rest runs untimed and keeps all warm.
//!
//! A window's place in its period is drawn from the seed alone, so that it cannot lock onto a loop
//! of the program, and every scheme is timed on the same instructions.

use cipherline_base::settings::Json;
use cipherline_base::{Count, Picos, Progress, Result, bad_input, section};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::machine::Machine;
use crate::timed::{Clockwork, Lap, Timing};
use crate::untimed;

section! {
    pub(crate) struct SamplingSettings in "sampling" {
        /// Instructions per core in which one window is timed; 0, or no more than a window, times them all.
        period: u64 = "0", "0" ..= "1000T";
        /// The share of each period that is timed. A window has at least 10,000 instructions, and 20 times `core.window`.
        share: f64 = "10%", "0.000001" ..= "1";
        /// The share of each window that only fills the queues, and is not measured.
        lead_in: f64 = "10%", "0" ..= "0.9";
    }
}

/// A shorter window measures how the queues fill, and not how fast they drain.
const SHORTEST_WINDOW: u64 = 10_000;
const CORE_WINDOWS_TO_A_WINDOW: u64 = 20;

pub(crate) struct Sampling {
    periods: Vec<Period>,
}

struct Period {
    /// Instructions of each core in the whole period, and in its window.
    all: Vec<u64>,
    timed: Vec<u64>,
    /// What each core measured: from its lead-in to its last dispatch. Filling and draining the
    /// machine would cost each window a miss's latency more than the whole run pays.
    laps: Vec<Lap>,
}

pub(crate) fn is_sampled(machine: &Machine) -> bool {
    machine.sampling.period > shortest_window(machine)
}

fn shortest_window(machine: &Machine) -> u64 {
    SHORTEST_WINDOW.max(CORE_WINDOWS_TO_A_WINDOW * machine.core.window)
}

pub(crate) fn measure(
    machine: &mut Machine,
    mut clockwork: Clockwork,
    progress: &Progress,
) -> Result<Timing> {
    let SamplingSettings { period, share, lead_in } = machine.sampling;
    let window = ((period as f64 * share).round() as u64).clamp(shortest_window(machine), period);
    let lead_in = (window as f64 * lead_in) as u64;
    // A check that fell into a window would count many times, and any other not at all.
    machine.engine.postpone_checks();
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(machine.run.seed);
    let (mut periods, mut elapsed) = (Vec::<Period>::new(), Picos::ZERO);
    let mut instruction_ps = untimed::nominal_instruction_ps(machine);
    loop {
        let (first, lead) = (taken(machine), generator.random_range(0..=period - window));
        machine.allow(lead);
        untimed::run_stretch(machine, instruction_ps, progress)?;
        let before = taken(machine);
        machine.allow(window);
        let laps = clockwork.run_window(machine, lead_in, progress)?;
        let mut this = Period { timed: since(machine, &before), laps, all: Vec::new() };
        instruction_ps = this.instruction_ps().unwrap_or(instruction_ps);
        machine.allow(period - window - lead);
        untimed::run_stretch(machine, instruction_ps, progress)?;
        this.all = since(machine, &first);
        let is_cut_short = most(&this.all) < period && this.measured() < (window - lead_in) / 2;
        if is_cut_short || this.measured() == 0 {
            // The workload has ended, and this period joins the one before.
            let Some(last) = periods.last_mut() else {
                return Err(bad_input!(
                    "sampling.period: the run ended before the first window; choose a period far below {}",
                    Count(period)
                ));
            };
            last.all.iter_mut().zip(this.all).for_each(|(all, more)| *all += more);
            last.timed.iter_mut().zip(this.timed).for_each(|(timed, more)| *timed += more);
            break;
        }
        elapsed += this.estimate();
        periods.push(this);
        machine.epochs.note(&machine.streams, machine.engine.traffic(), Some(elapsed));
    }
    let of_core = |core| periods.iter().fold(Picos::ZERO, |sum, it| sum + it.estimate_for(core));
    let ends = (0..machine.streams.len()).map(of_core).collect();
    let last_core = periods.iter().fold(Picos::ZERO, |sum, period| sum + period.estimate());
    let timing = clockwork.finish(machine, (ends, last_core), progress)?;
    Ok(Timing { sampling: Some(Sampling { periods }), ..timing })
}

impl Sampling {
    /// The share of the instructions that were timed.
    pub fn timed_share(&self) -> f64 {
        let sum = |part: fn(&Period) -> &Vec<u64>| self.periods.iter().flat_map(part).sum::<u64>();
        sum(|period| &period.timed) as f64 / sum(|period| &period.all) as f64
    }

    pub fn windows(&self) -> usize {
        self.periods.len()
    }

    pub fn report(&self) -> Json {
        json!({
            "windows": self.windows(),
            "timed_share": self.timed_share(),
            "period_ns": self.periods.iter().map(|period| period.estimate().as_ns()).collect::<Json>(),
            "simulated_ns_ci95": self.interval_ns(),
        })
    }

    /// Half the 95% interval of a ratio estimate, as if the windows were drawn from the whole run.
    /// Drawing one from each period can only do better.
    fn interval_ns(&self) -> Option<f64> {
        let count = self.periods.len() as f64;
        let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
        let parts = || self.periods.iter().map(|it| (it.estimate().as_ns(), most(&it.all) as f64));
        let pace =
            parts().map(|part| part.0).sum::<f64>() / parts().map(|part| part.1).sum::<f64>();
        let squares: f64 = parts().map(|(time, length)| (time - pace * length).powi(2)).sum();
        Some(quantile * (squares * count / (count - 1.0) * (1.0 - self.timed_share())).sqrt())
    }
}

impl Period {
    /// The pace of the window, which lasts until its slowest core is done.
    fn instruction_ps(&self) -> Option<f64> {
        let time = self.laps.iter().map(|lap| lap.time).max()?;
        (self.measured() > 0).then(|| time.0 as f64 / self.measured() as f64)
    }

    fn measured(&self) -> u64 {
        self.laps.iter().map(|lap| lap.instructions).max().unwrap_or(0)
    }

    fn estimate(&self) -> Picos {
        Picos((self.instruction_ps().unwrap_or(0.0) * most(&self.all) as f64) as u64)
    }

    fn estimate_for(&self, core: usize) -> Picos {
        let own = self.laps[core].time.0 as f64 / self.laps[core].instructions as f64;
        let pace = if own.is_finite() { own } else { self.instruction_ps().unwrap_or(0.0) };
        Picos((pace * self.all[core] as f64) as u64).min(self.estimate())
    }
}

fn most(instructions: &[u64]) -> u64 {
    instructions.iter().copied().max().unwrap_or(0)
}

fn taken(machine: &Machine) -> Vec<u64> {
    machine.streams.iter().map(|stream| stream.taken).collect()
}

fn since(machine: &Machine, before: &[u64]) -> Vec<u64> {
    machine.streams.iter().zip(before).map(|(stream, before)| stream.taken - before).collect()
}
