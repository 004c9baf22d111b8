//! A scheme on its own: conformance, attacks, faults and test vectors.

use std::collections::BTreeMap;

use cipherline_assurance::{self as assurance, Target};
use cipherline_base::settings::Setting;
use cipherline_base::{Progress, Result, bad_input};
use cipherline_engine::LINE_BYTES;
use cipherline_workload::{Kind, Plan};
use pyo3::prelude::*;

use crate::catalog::Catalog;
use crate::job::Job;
use crate::memory::Memory;
use crate::plumbing::parsed;

/// Of a workload's first `SAMPLED_RECORDS`, one in `SAMPLE_EVERY` gives its line.
const SAMPLED_RECORDS: usize = 4_000_000;
const SAMPLE_EVERY: usize = 61;

#[pyclass(frozen, module = "cipherline._native")]
pub(crate) struct Campaign {
    catalog: Catalog,
    target: Target,
}

#[pymethods]
impl Campaign {
    #[new]
    fn new(
        catalog: Catalog,
        scheme: &str,
        changes: Vec<(String, String)>,
        seed: Option<&str>,
    ) -> PyResult<Self> {
        let target =
            changes.iter().fold(Target::new(scheme), |it, (key, value)| it.with(key, value));
        Ok(Self {
            catalog,
            target: optional("seed", seed)?.into_iter().fold(target, Target::seeded),
        })
    }

    fn memory(&self, py: Python<'_>, size: &str) -> PyResult<Memory> {
        Memory::new(py, &self.catalog.all, &self.target, parsed("size", size)?)
    }

    fn start_check(&self) -> PyResult<Job> {
        let target = self.target.clone();
        self.catalog
            .start(move |all, progress| assurance::check_conformance(all, &target, progress))
    }

    fn start_attack(&self, trials: Option<&str>) -> PyResult<Job> {
        let (target, trials) = (self.target.clone(), optional("trials", trials)?);
        self.catalog.start(move |all, progress| assurance::attack(all, &target, trials, progress))
    }

    fn start_weaknesses(&self, trials: Option<&str>) -> PyResult<Job> {
        let (target, trials) = (self.target.clone(), optional("trials", trials)?);
        self.catalog.start(move |all, progress| {
            assurance::weaknesses(all, |scheme| target.of_scheme(scheme), trials, progress)
        })
    }

    fn start_faults(&self, trials: Option<&str>) -> PyResult<Job> {
        let (target, trials) = (self.target.clone(), optional("trials", trials)?);
        self.catalog.start(move |all, progress| assurance::faults(all, &target, trials, progress))
    }

    fn start_entropy_test(&self, workload: String, seed: u64) -> PyResult<Job> {
        let target = self.target.clone();
        self.catalog.start(move |all, progress| {
            assurance::entropy_test(all, &target, &sample_lines(&workload, seed, progress)?)
        })
    }

    fn start_vectors(&self, operations: Option<&str>, size: Option<&str>) -> PyResult<Job> {
        let (operations, size) = (optional("operations", operations)?, optional("size", size)?);
        let target = self.target.clone();
        self.catalog.start(move |all, progress| {
            assurance::vectors(all, &target, operations, size, progress)
        })
    }
}

fn optional<T: Setting>(name: &str, text: Option<&str>) -> PyResult<Option<T>> {
    text.map(|text| parsed(name, text)).transpose()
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
