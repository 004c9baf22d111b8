//! The machine around the engine: cores, caches, paging, DRAM and the loops that run them.
//!
//! [`run`], [`show`] and [`list`] answer with the JSON documents of the commands of those names.

mod branches;
mod cache_file;
mod caches;
mod checkpoint;
mod contents;
mod declarations;
mod document;
mod driver;
mod embedded;
mod epochs;
mod explain;
mod invariants;
mod listing;
mod machine;
mod measure;
mod memory;
mod meter;
mod miss_curve;
mod opener;
mod paging;
mod planning;
mod plans;
mod prefetchers;
mod refusal;
mod regions;
mod report;
mod sampling;
mod settings;
mod shelf;
mod show;
mod spec;
mod steady;
mod stream;
mod tape;
#[cfg(test)]
mod tests;
mod timed;
mod untimed;

pub use embedded::Embedded;
pub use explain::explain;
pub use listing::list;
pub use planning::{canonical, defaults, plan, unused};
pub use sampling::student_t;
pub use shelf::Shelf;
pub use show::show;
pub use spec::Spec;

use std::path::Path;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use cipherline_engine::Catalog;

use crate::checkpoint::Checkpoint;
use crate::driver::Driver;
use crate::machine::Machine;
use crate::measure::measure;

use crate::plans::Plans;
use crate::regions::Regions;
use crate::spec::Resolved;
use crate::steady::Prepared;
use crate::timed::Misses;

/// Simulates one scheme on one workload.
pub fn run(catalog: &Catalog, spec: &Spec, workload: &str, progress: &Progress) -> Result<Json> {
    run_sharing(catalog, spec, workload, (None, None), progress)
}

/// Like [`run`], but resumes from the `checkpoint` file, or else writes it after the warm-up.
/// The caller must name another file when the simulator's build changes. The survey and the
/// rehearsal come from the `shelf`, or else go there.
pub fn run_sharing(
    catalog: &Catalog,
    spec: &Spec,
    workload: &str,
    (checkpoint, shelf): (Option<&Path>, Option<&Shelf>),
    progress: &Progress,
) -> Result<Json> {
    let resolved = spec.resolve(catalog)?;
    match Regions::of(&resolved, workload)? {
        Some(regions) => regions.measure(&resolved, |own, trace| {
            run_once(catalog, own, trace, (None, shelf), progress)
        }),
        None => run_once(catalog, &resolved, workload, (checkpoint, shelf), progress),
    }
}

fn run_once(
    catalog: &Catalog,
    resolved: &Resolved,
    workload: &str,
    (checkpoint, shelf): (Option<&Path>, Option<&Shelf>),
    progress: &Progress,
) -> Result<Json> {
    let plans = Plans::new(workload, &resolved.settings)?;
    let mut machine = Machine::new(catalog, &resolved.settings, &plans, progress)?;
    let checkpoint =
        checkpoint.and_then(|path| Checkpoint::new(path, &resolved.settings, &plans, &machine));
    let mut driver = Driver::new(&mut machine, progress);
    driver.shelf = shelf;
    let prepared = steady::prepare(&mut driver, (catalog, &resolved.settings, &plans), checkpoint)?;
    result_of(resolved, &plans, driver, &prepared)
}

fn result_of(
    resolved: &Resolved,
    plans: &Plans,
    mut driver: Driver,
    prepared: &Prepared,
) -> Result<Json> {
    let timing = measure(&mut driver, &prepared.course, Misses::default())?;
    let measured =
        report::Measurement { prepared, timing: timing.as_ref(), elapsed: driver.elapsed };
    let result = report::of_run(resolved, plans, driver.machine, &measured);
    invariants::require(&result).map(|()| result)
}
