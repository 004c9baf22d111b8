//! Sampling: in each period one window is timed, and the rest runs untimed and keeps all warm.
//!
//! A window's place in its period is drawn from the seed alone, so that it cannot lock onto a loop
//! of the program, and every scheme is timed on the same instructions.

use cipherline_base::settings::{Auto, Json};
use cipherline_base::{Count, Picos, Result, bad_input, section};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::driver::Driver;
use crate::machine::Machine;
use crate::meter::Goal;
use crate::timed::{Lap, Timing};

section! {
    pub(crate) struct SamplingSettings in "sampling" {
        /// Instructions per core in which one window is timed; 0, or no more than a window, times them
        /// all. With auto, a long run of automatic length is sampled, and any other timed in full.
        period: Auto<u64> = "auto", "0" ..= "1000T";
        /// The share of each given period that is timed. A window has at least 10,000 instructions, and
        /// 20 times `core.window`.
        share: f64 = "10%", "0.000001" ..= "1";
        /// The share of each window that only fills the queues, and is not measured.
        lead_in: f64 = "10%", "0" ..= "0.9";
    }
}

/// A shorter window measures how the queues fill, and not how fast they drain.
pub(crate) const SHORTEST_WINDOW: u64 = 10_000;
const CORE_WINDOWS_TO_A_WINDOW: u64 = 20;

/// Equal periods, in instructions per core.
#[derive(Clone, Copy)]
pub(crate) struct Periods {
    /// The workload may end before.
    pub count: u64,
    pub length: u64,
    /// The part that is not skimmed, and the part of that which is timed.
    pub simulated: u64,
    pub window: u64,
}

/// What comes before and after a period's window.
struct Placement {
    skimmed: [u64; 2],
    simulated: [u64; 2],
    /// When the window meets its first refresh. Left to the clock, that would differ by scheme.
    refresh_phase: f64,
}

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

pub(crate) fn shortest_window(machine: &Machine) -> u64 {
    SHORTEST_WINDOW.max(CORE_WINDOWS_TO_A_WINDOW * machine.core.window)
}

impl Periods {
    /// All of a stretch, in pieces that show its progress.
    pub fn untimed(length: u64) -> Self {
        let count = (length / (100 * SHORTEST_WINDOW)).max(1);
        Self { count, length: length.div_ceil(count), simulated: length.div_ceil(count), window: 0 }
    }

    /// Those that the user gave, or else the `automatic` ones, unless they would time everything.
    pub fn of(machine: &Machine, automatic: Option<Self>) -> Option<Self> {
        let given = machine.sampling.period.0.map(|length| {
            let window = (length as f64 * machine.sampling.share).round() as u64;
            Self { count: u64::MAX, length, simulated: length, window }
        });
        let (periods, shortest) = (given.or(automatic)?, shortest_window(machine));
        let window = periods.window.max(shortest);
        let simulated = periods.simulated.max(window);
        (periods.length > shortest).then_some(Self { window, simulated, ..periods })
    }

    /// After skimming, the window comes last, so that the caches near the cores are warm again.
    fn placements(self, seed: u64) -> impl Iterator<Item = Placement> {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        let Self { count, length, simulated, window } = self;
        (0..count).map(move |_| {
            let spare = if simulated < length { length - simulated } else { length - window };
            let lead = generator.random_range(0..=spare);
            let (skimmed, simulated) = if simulated < length {
                ([lead, spare - lead], [simulated - window, 0])
            } else {
                ([0; 2], [lead, spare - lead])
            };
            Placement { skimmed, simulated, refresh_phase: generator.random() }
        })
    }

    fn note_progress(self, driver: &mut Driver, done: usize) {
        if self.count < u64::MAX {
            driver.meter.goal = Goal::Reached(Some(done as f64 / self.count as f64));
        }
    }
}

/// Goes through the periods without measuring time.
pub(crate) fn tour(driver: &mut Driver, periods: Periods) -> Result<()> {
    for (done, place) in periods.placements(driver.machine.run.seed).enumerate() {
        periods.note_progress(driver, done);
        driver.skim(place.skimmed[0])?;
        let before = driver.machine.taken();
        driver.stretch(periods.simulated, false)?;
        if driver.machine.taken() == before {
            break;
        }
        driver.skim(place.skimmed[1])?;
    }
    Ok(())
}

pub(crate) fn measure(driver: &mut Driver, plan: Periods) -> Result<Timing> {
    let lead_in = (plan.window as f64 * driver.machine.sampling.lead_in) as u64;
    // A check that fell into a window would count many times, and any other not at all.
    driver.machine.engine.postpone_checks();
    let (mut periods, mut elapsed) = (Vec::<Period>::new(), Picos::ZERO);
    for place in plan.placements(driver.machine.run.seed) {
        plan.note_progress(driver, periods.len());
        let first = driver.machine.taken();
        driver.skim(place.skimmed[0])?;
        driver.stretch(place.simulated[0], true)?;
        let before = driver.machine.taken();
        driver.machine.allow(plan.window);
        driver.machine.dram.shift_refresh(driver.clockwork.now(), place.refresh_phase);
        let laps = driver.time(lead_in)?;
        let timed = since(driver.machine, &before);
        driver.stretch(place.simulated[1], true)?;
        let this = Period { timed, laps, all: since(driver.machine, &first) };
        if this.laps.iter().all(|lap| lap.instructions <= (plan.window - lead_in) / 2) {
            // The workload has ended, and this period joins the one before.
            let Some(last) = periods.last_mut() else {
                return Err(bad_input!(
                    "sampling.period: the run ended before the first window; choose a period far below {}",
                    Count(plan.length)
                ));
            };
            last.all.iter_mut().zip(this.all).for_each(|(all, more)| *all += more);
            last.timed.iter_mut().zip(this.timed).for_each(|(timed, more)| *timed += more);
            break;
        }
        driver.skim(place.skimmed[1])?;
        elapsed += this.estimate();
        periods.push(this);
        let Machine { epochs, streams, engine, .. } = &mut *driver.machine;
        epochs.note(streams, engine.traffic(), Some(elapsed));
    }
    let of_core = |core| periods.iter().fold(Picos::ZERO, |sum, it| sum + it.estimate_for(core));
    let ends = (0..driver.machine.streams.len()).map(of_core).collect();
    let last_core = periods.iter().fold(Picos::ZERO, |sum, period| sum + period.estimate());
    let timing = driver.clockwork.finish(driver.machine, (ends, last_core), &driver.meter)?;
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

    /// Half the 95% interval. Neighbouring periods are in the same phase of the program, so their
    /// difference is the chance in the windows' places.
    fn interval_ns(&self) -> Option<f64> {
        let count = self.periods.len() as f64;
        let quantile = student_t((count - 1.0) * 2.0 / 3.0)?;
        let parts = || self.periods.iter().map(|it| (it.estimate().as_ns(), most(&it.all) as f64));
        let pace =
            parts().map(|part| part.0).sum::<f64>() / parts().map(|part| part.1).sum::<f64>();
        let residuals: Vec<_> = parts().map(|(time, length)| time - pace * length).collect();
        let squares: f64 = residuals.windows(2).map(|pair| (pair[1] - pair[0]).powi(2) / 2.0).sum();
        Some(quantile * (squares * count / (count - 1.0)).sqrt())
    }
}

impl Period {
    fn instruction_ps(&self) -> Option<f64> {
        Lap::instruction_ps(&self.laps)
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

fn since(machine: &Machine, before: &[u64]) -> Vec<u64> {
    machine.streams.iter().zip(before).map(|(stream, before)| stream.taken - before).collect()
}

/// The half-width of a 95% interval, in standard errors.
pub fn student_t(freedom: f64) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975))
}
