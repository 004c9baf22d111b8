//! The machine around the engine: cores, caches, paging, DRAM and the loops that run them.
//!
//! [`run`], [`show`] and [`list`] answer with the JSON documents of the commands of those names.

mod caches;
mod checkpoint;
mod contents;
mod embedded;
mod epochs;
mod explain;
mod invariants;
mod listing;
mod machine;
mod miss_curve;
mod paging;
mod prefetchers;
mod report;
mod sampling;
mod settings;
mod show;
mod spec;
mod stream;
#[cfg(test)]
mod tests;
mod timed;
mod untimed;

pub use embedded::Embedded;
pub use explain::explain;
pub use listing::list;
pub use show::show;
pub use spec::Spec;

use std::path::Path;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result, versions};
use cipherline_engine::Catalog;
use cipherline_workload::Plan;
use serde_json::json;

use crate::checkpoint::Checkpoint;
use crate::machine::{Machine, Plans};
use crate::settings::RunMode;
use crate::spec::Resolved;
use crate::timed::{Clockwork, Timing};

/// The version of the documents that this crate writes.
const FORMAT_VERSION: u32 = versions::RESULT.version();

/// Simulates one scheme on one workload.
pub fn run(catalog: &Catalog, spec: &Spec, workload: &str, progress: &Progress) -> Result<Json> {
    run_with_checkpoint(catalog, spec, workload, None, progress)
}

/// Like [`run`], but resumes from the `checkpoint` file, or else writes it after the warm-up.
/// The caller must name another file when the simulator's build changes.
pub fn run_with_checkpoint(
    catalog: &Catalog,
    spec: &Spec,
    workload: &str,
    checkpoint: Option<&Path>,
    progress: &Progress,
) -> Result<Json> {
    let resolved = spec.resolve(catalog)?;
    let plans = Plans::new(workload, &resolved.settings)?;
    let checkpoint = checkpoint.and_then(|path| Checkpoint::new(path, &resolved.settings, &plans));
    let mut machine = Machine::new(catalog, &resolved.settings, &plans, progress)?;
    let used = match checkpoint {
        Some(checkpoint) => checkpoint.warm_up(&mut machine, progress)?,
        None => untimed::warm_up(&mut machine, progress).map(|()| None)?,
    };
    let mut result = measure(&resolved, &plans, &mut machine, progress)?;
    result["host"]["checkpoint"] = used.into();
    Ok(result)
}

/// Refuses at once what [`run`] would refuse before its first record, without building inputs.
/// Otherwise says what the run depends on.
pub fn plan(catalog: &Catalog, spec: &Spec, workload: &str) -> Result<Json> {
    let Resolved { scheme, system, settings, .. } = spec.resolve(catalog)?;
    let machine = Machine::unaged(catalog, &settings)?;
    let plans = Plans::new(workload, &settings)?;
    plans.check_traces(&machine)?;
    let held = plans.members.iter().map(|plan| Some(plan.host_memory(machine.run.copies)?.0));
    Ok(json!({
        "scheme": scheme,
        "system": system,
        "settings": settings.resolved(),
        "warmup_settings": checkpoint::warmup_settings(&settings),
        "paths": plans.paths(),
        "is_stream": plans.members.iter().any(Plan::is_stream),
        "data_bytes": held.sum::<Option<u64>>(),
    }))
}

/// Runs what follows the warm-up.
fn measure(
    resolved: &Resolved,
    plans: &Plans,
    machine: &mut Machine,
    progress: &Progress,
) -> Result<Json> {
    let timing = match machine.run.mode {
        RunMode::Timed => Some(time(machine, Clockwork::default(), progress)?),
        RunMode::Lifetime => untimed::measure(machine, progress).map(|()| None)?,
    };
    let result = report::of_run(resolved, plans, machine, timing.as_ref());
    invariants::require(&result).map(|()| result)
}

fn time(machine: &mut Machine, clockwork: Clockwork, progress: &Progress) -> Result<Timing> {
    machine.begin_measuring();
    if !sampling::is_sampled(machine) {
        clockwork.measure(machine, progress)
    } else {
        sampling::measure(machine, clockwork, progress)
    }
}
