//! Attacks, faults and test vectors.

use std::collections::BTreeMap;

use cipherline_assurance::Target;
use cipherline_base::settings::Setting;
use cipherline_base::{Progress, Result, bad_input};
use cipherline_engine::{Catalog, LINE_BYTES};
use cipherline_workload::{Kind, Plan};
use pyo3::prelude::*;

use crate::exception;
use crate::job::Job;

/// A scheme, changed settings and perhaps a seed.
pub(crate) type Chosen = (String, Vec<(String, String)>, Option<String>);

/// Of a workload's first `SAMPLED_RECORDS`, one in `SAMPLE_EVERY` gives its line.
const SAMPLED_RECORDS: usize = 4_000_000;
const SAMPLE_EVERY: usize = 61;

pub(crate) fn target((scheme, changes, seed): &Chosen) -> PyResult<Target> {
    let seed = optional("seed", seed)?;
    Ok(target_of(scheme, changes, seed))
}

pub(crate) fn parsed<T: Setting>(name: &str, text: &str) -> PyResult<T> {
    T::parse(text.trim()).map_err(|cause| exception(bad_input!("{name}: {cause}")))
}

fn optional<T: Setting>(name: &str, text: &Option<String>) -> PyResult<Option<T>> {
    text.as_deref().map(|text| parsed(name, text)).transpose()
}

fn target_of(scheme: &str, changes: &[(String, String)], seed: Option<u64>) -> Target {
    let target =
        changes.iter().fold(Target::new(scheme), |target, (key, value)| target.with(key, value));
    seed.into_iter().fold(target, Target::seeded)
}

#[pyfunction]
fn start_attack(chosen: Chosen, trials: Option<String>) -> PyResult<Job> {
    let (target, trials) = (target(&chosen)?, optional("trials", &trials)?);
    Job::start(move |progress| {
        cipherline_assurance::attack(&Catalog::default(), &target, trials, progress)
    })
}

#[pyfunction]
fn start_weaknesses(
    changes: Vec<(String, String)>,
    seed: Option<String>,
    trials: Option<String>,
) -> PyResult<Job> {
    let (seed, trials) = (optional("seed", &seed)?, optional("trials", &trials)?);
    Job::start(move |progress| {
        let target = |scheme: &str| target_of(scheme, &changes, seed);
        cipherline_assurance::weaknesses(&Catalog::default(), target, trials, progress)
    })
}

#[pyfunction]
fn start_faults(chosen: Chosen, trials: Option<String>) -> PyResult<Job> {
    let (target, trials) = (target(&chosen)?, optional("trials", &trials)?);
    Job::start(move |progress| {
        cipherline_assurance::faults(&Catalog::default(), &target, trials, progress)
    })
}

#[pyfunction]
fn start_entropy_test(chosen: Chosen, workload: String, seed: u64) -> PyResult<Job> {
    let target = target(&chosen)?;
    Job::start(move |progress| {
        let lines = sample_lines(&workload, seed, progress)?;
        cipherline_assurance::entropy_test(&Catalog::default(), &target, &lines)
    })
}

#[pyfunction]
fn start_vectors(
    chosen: Chosen,
    operations: Option<String>,
    size: Option<String>,
) -> PyResult<Job> {
    let (target, operations, size) =
        (target(&chosen)?, optional("operations", &operations)?, optional("size", &size)?);
    Job::start(move |progress| {
        cipherline_assurance::vectors(&Catalog::default(), &target, operations, size, progress)
    })
}

/// The latest contents of distinct lines that the first thread of each member of a mix accesses.
fn sample_lines(argument: &str, seed: u64, progress: &Progress) -> Result<Vec<[u8; LINE_BYTES]>> {
    let mut lines = BTreeMap::new();
    for (member, plan) in Plan::parse(argument, None)?.iter().enumerate() {
        let (mut workload, mut records, mut seen) = (plan.open(seed, progress)?, Vec::new(), 0);
        while seen < SAMPLED_RECORDS {
            progress.report("sampling", Some(seen as f64 / SAMPLED_RECORDS as f64))?;
            workload.fill(0, &mut records)?;
            let accesses =
                records.iter().filter(|record| matches!(record.kind, Kind::Load | Kind::Store));
            for record in accesses.step_by(SAMPLE_EVERY) {
                let address = record.address - record.address % LINE_BYTES as u64;
                if !workload
                    .contents(address, lines.entry((member, address)).or_insert([0; LINE_BYTES]))
                {
                    return Err(bad_input!(
                        "{argument} holds no memory values; use a built-in program, or trace with --contents"
                    ));
                }
            }
            seen += records.len();
            match records.last().map(|record| record.kind) {
                Some(Kind::Barrier) if workload.release(1, false)? == 0 => break,
                None => break,
                Some(_) => {}
            }
        }
    }
    Ok(lines.into_values().collect())
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(start_attack, module)?)?;
    module.add_function(wrap_pyfunction!(start_weaknesses, module)?)?;
    module.add_function(wrap_pyfunction!(start_faults, module)?)?;
    module.add_function(wrap_pyfunction!(start_entropy_test, module)?)?;
    module.add_function(wrap_pyfunction!(start_vectors, module)?)
}
