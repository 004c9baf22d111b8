//! Sampling: in each period one window is timed, and the rest runs untimed and keeps all warm.
//!
//! A window's place in its period is drawn from the seed alone, so that it cannot lock onto a loop
//! of the program, and every scheme is timed on the same instructions.

mod estimate;
mod periods;

use cipherline_base::{Count, Picos, Result, bad_input};

use self::estimate::Period;
pub(crate) use self::estimate::Sampling;
pub use self::estimate::student_t;
pub(crate) use self::periods::{Periods, SHORTEST_WINDOW, shortest_window};
use crate::driver::Driver;
use crate::machine::Machine;
use crate::meter::Goal;
use crate::timed::Timing;

/// Goes through the periods without measuring time.
pub(crate) fn tour(driver: &mut Driver, periods: Periods) -> Result<()> {
    for (done, place) in periods.placements(driver.machine.run.seed).enumerate() {
        note_progress(periods, driver, done);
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
        note_progress(plan, driver, periods.len());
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

fn since(machine: &Machine, before: &[u64]) -> Vec<u64> {
    machine.streams.iter().zip(before).map(|(stream, before)| stream.taken - before).collect()
}

fn note_progress(periods: Periods, driver: &mut Driver, done: usize) {
    if periods.count < u64::MAX {
        driver.meter.goal = Goal::Reached(Some(done as f64 / periods.count as f64));
    }
}
