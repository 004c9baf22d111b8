//! The machine around the engine: cores, caches, paging, DRAM and the loops that run them.
//!
//! [`run`], [`show`] and [`list`] answer with the JSON documents of the commands of those names.

mod caches;
mod contents;
mod listing;
mod machine;
mod paging;
mod prefetchers;
mod report;
mod settings;
mod show;
mod spec;
mod stream;
#[cfg(test)]
mod tests;
mod timed;
mod untimed;

pub use listing::list;
pub use show::show;
pub use spec::Spec;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use cipherline_engine::Catalog;

use crate::machine::{Machine, Plans};
use crate::settings::RunMode;
use crate::spec::Resolved;

/// The version of the documents that this crate writes.
const FORMAT_VERSION: u32 = 1;

/// Simulates one scheme on one workload.
pub fn run(catalog: &Catalog, spec: &Spec, workload: &str, progress: &Progress) -> Result<Json> {
    let resolved = spec.resolve(catalog)?;
    let plans = Plans::new(workload, &resolved.settings)?;
    let mut machine = Machine::new(catalog, &resolved.settings, &plans, progress)?;
    simulate(&resolved, &plans, &mut machine, progress)
}

/// Refuses at once what [`run`] would refuse before its first record, without building inputs.
/// Otherwise says whether the workload can be run more than once, which a pipe cannot.
pub fn check(catalog: &Catalog, spec: &Spec, workload: &str) -> Result<bool> {
    show(catalog, spec)?;
    let plans = Plans::new(workload, &spec.resolve(catalog)?.settings)?;
    Ok(!plans.members.iter().any(cipherline_workload::Plan::is_stream))
}

fn simulate(
    resolved: &Resolved,
    plans: &Plans,
    machine: &mut Machine,
    progress: &Progress,
) -> Result<Json> {
    untimed::warm_up(machine, progress)?;
    let timing = match machine.run.mode {
        RunMode::Timed => Some(timed::measure(machine, progress)?),
        RunMode::Lifetime => untimed::measure(machine, progress).map(|()| None)?,
    };
    Ok(report::of_run(resolved, plans, machine, timing.as_ref()))
}
