//! Bringing a machine to the state in which its workload would keep it in the long run.
//!
//! A `survey` of the workload sets the `course` of the run. A scheme with counters first goes
//! through a rehearsal, and ages them as that wrote them. Then comes the warm-up.

mod course;
mod memo;
mod rehearsal;
mod request;
mod survey;

use std::sync::Arc;

use cipherline_base::settings::{Json, Setting, Settings};
use cipherline_base::{Progress, Result};
use cipherline_engine::{Catalog, Engine, StartKind, StartSettings};
use cipherline_workload::Plan;
use serde_json::json;

pub(crate) use self::course::Course;
use self::memo::Memo;
use self::request::Request;
use self::survey::{QUIET, Survey};
use crate::checkpoint::{Checkpoint, is_of_timing};
use crate::driver::Driver;
use crate::machine::Machine;
use crate::meter::Goal;
use crate::plans::Plans;
use crate::refusal::refusal;
use crate::settings::{Measured, is_lived};

/// A window is plainly a transient if this share of its reads only fill the last level, or if its
/// cost still moves by this much.
const COLD_SHARE: f64 = 0.1;
const PLAIN_DRIFT: f64 = 0.25;

static SURVEYS: Memo<Survey> = Memo::new(4, Survey::is_worth_shelving);

/// A machine that is ready for its measurement, and how it came to be.
pub(crate) struct Prepared {
    pub course: Course,
    /// Whether a checkpoint was `saved` or `resumed`.
    pub checkpoint: Option<&'static str>,
    occupied_lines: usize,
    counters: StartKind,
}

pub(crate) fn prepare(
    driver: &mut Driver,
    (catalog, settings, plans): (&Catalog, &Settings, &Plans),
    checkpoint: Option<Checkpoint>,
) -> Result<Prepared> {
    let request = Request::new(driver.machine, plans);
    let is_lived = is_lived(settings);
    let is_filtered = driver.machine.streams.iter().any(|stream| stream.origin.filtered);
    let needs_survey = if request.is_looped {
        request.warmup.is_none() || is_lived || request.measured.count().is_none()
    } else if request.has_trace {
        !is_filtered && (request.warmup.is_none() || is_lived)
    } else {
        is_lived || request.measured == Measured::Auto
    };
    let survey = needs_survey.then(|| survey(driver, &request, (catalog, settings, plans)));
    let (survey, in_common) = survey.transpose()?.unzip();
    let course = survey.as_ref().map_or_else(|| request.course_as_given(), |it| request.course(it));
    let start = |driver: &mut Driver, is_rehearsal: bool| {
        let paging = survey.as_ref().map(|survey| survey.paging.clone());
        let mut openers =
            plans.openers(&driver.machine.run, plans.is_looped, &driver.meter.progress);
        // Counters that were aged by the very draws to come would overflow too often in them.
        for opener in openers.iter_mut().filter(|it| is_rehearsal && it.plan.is_random_process()) {
            opener.seed = !opener.seed;
        }
        driver.machine.restart(settings, openers, paging)
    };
    let restart = |driver: &mut Driver| start(driver, false);
    if survey.is_some() || request.is_looped {
        restart(driver)?;
    }
    let resumed = checkpoint.as_ref().map(|it| it.resume(driver.machine, &driver.meter.progress));
    let mut used = resumed.transpose()?.unwrap_or(false).then_some("resumed");
    if used.is_none() {
        let memory = &driver.machine.memory;
        let (ages, has_metadata) =
            (is_lived && memory.any(|it| it.ages), memory.any(|it| !it.dram.is_empty()));
        // Its caches and tables need to have seen all of a pass, even if its counters do not.
        let stays_warm = request.is_looped && request.warmup.is_none();
        let rehearses = ages || stays_warm && has_metadata;
        if let Some(rehearsal) = course.rehearsal.as_ref().filter(|_| rehearses) {
            if ages
                && plans.has_endless_members
                && plans.members.iter().any(Plan::is_random_process)
            {
                start(driver, true)?;
            }
            let has_aged =
                rehearsal.hold(driver, (ages, stays_warm), in_common.flatten().as_deref())?;
            if !stays_warm && !has_aged {
                driver.machine.renew_engines(catalog, settings, &driver.meter.progress)?;
            } else if !stays_warm || driver.machine.caches.hosting.is_tracked {
                driver.machine.memory.engines_mut().try_for_each(Engine::flush).map_err(refusal)?;
            }
            restart(driver)?;
            driver.machine.has_lived = has_aged;
        }
        let journal = checkpoint.as_ref().map(|it| it.begin(driver.machine));
        driver.times_stretches = request.warmup.is_none();
        driver.warm_up(course.skimmed_warmup, course.warmup)?;
        driver.times_stretches = false;
        // A run to the end must leave out no instruction.
        let is_window = driver.machine.run.instructions.count().is_some() && course.warmup > 0;
        if driver.machine.run.copies > 1 && (is_window || stays_warm && course.periods.is_some()) {
            driver.stagger_copies()?;
        }
        let saved = checkpoint.zip(journal).map(|(it, journal)| it.save(&journal, driver.machine));
        used = saved.unwrap_or(false).then_some("saved");
    }
    if plans.members.len() > 1 && course.warmup > 0 {
        driver.machine.renew_ended()?;
    }
    let counters = match settings.section::<StartSettings>().start {
        _ if driver.machine.has_lived => StartKind::Lived,
        StartKind::Auto | StartKind::Lived => StartKind::Fresh,
        start => start,
    };
    let occupied_lines = driver.machine.caches.occupied();
    Ok(Prepared { course, checkpoint: used, occupied_lines, counters })
}

/// If another run has taken it or may well use it, it comes with the key to what they have in common.
fn survey(
    driver: &mut Driver,
    request: &Request,
    (catalog, settings, plans): (&Catalog, &Settings, &Plans),
) -> Result<(Arc<Survey>, Option<String>)> {
    let progress: Progress = driver.meter.progress.clone();
    driver.meter.begin("surveying", 0.15, Goal::Reached(None));
    let copies = driver.machine.run.copies;
    let has_end = |plan: &Plan| {
        std::iter::repeat_n(!(plans.has_endless_members && plan.is_random_process()), copies)
    };
    let has_end: Vec<_> = plans.members.iter().flat_map(has_end).collect();
    let (shelf, blank) = (driver.shelf, Survey::new(driver.machine));
    let mut take = || Survey::take(driver, &has_end, |so_far| request.is_surveyed_enough(so_far));
    let (of_engine, mut shaping) = (catalog.defaults()?, settings.resolved());
    shaping.retain(|key, _| {
        !(of_engine.has(key)
            || is_of_timing(key)
            || key.starts_with("scheme.")
            || key == "run.mode")
    });
    let Some(identity) = plans.identity() else { return Ok((Arc::new(take()?), None)) };
    let key = json!([identity, shaping, request.surveyed_length().to_json()]).to_string();
    let (survey, was_taken) =
        SURVEYS.get(&key, (shelf, blank), || progress.report("surveying", None), take)?;
    let is_shared = was_taken || shelf.is_some() && survey.is_worth_shelving();
    Ok((survey, is_shared.then_some(key)))
}

impl Prepared {
    /// Why the window that the user set is plainly a transient, if it is.
    pub fn transient(&self, machine: &Machine) -> Option<String> {
        let instructions: u64 = machine.taken().iter().sum();
        let reads: u64 = machine.caches.stats.iter().map(|core| core.reads).sum();
        let cold = machine.caches.occupied().saturating_sub(self.occupied_lines) as u64;
        let is_cold = cold as f64 > COLD_SHARE * reads as f64 && cold * QUIET > 20 * instructions;
        if machine.run.warmup.0.is_some() && is_cold {
            let share = 100 * cold.min(reads) / reads.max(1);
            return Some(format!("{share}% of the reads from memory only filled a cold cache"));
        }
        let drift = machine.epochs.drift().filter(|_| machine.run.instructions.count().is_some());
        drift.filter(|drift| drift.abs() > PLAIN_DRIFT && reads > 10_000).map(|drift| {
            format!("the cost of an instruction still moved by {:+.0}%", 100.0 * drift)
        })
    }

    pub fn report(&self, machine: &Machine) -> Json {
        let is_cold = machine.run.warmup.0 == Some(0);
        let reason = self.transient(machine).or(self.course.shortfall.clone());
        let reason = reason.or(is_cold.then(|| "there was no warm-up".to_owned()));
        let passes = machine.programs.iter().filter_map(|program| program.passes());
        json!({
            "reached": reason.is_none(),
            "warmup_instructions": self.course.warmup,
            "reason": reason,
            "counters": machine.memory.any(|it| it.ages).then(|| self.counters.name()),
            "covered_instructions": machine.taken().iter().sum::<u64>() + machine.skimmed,
            "passes": passes.reduce(f64::max).map(|passes| (passes * 1e3).round() / 1e3),
        })
    }
}
