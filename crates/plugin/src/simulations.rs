//! A scheme on a system.

use std::ffi::OsString;
use std::path::PathBuf;

use cipherline_sim::{Shelf, Spec};
use pyo3::prelude::*;

use crate::catalog::Catalog;
use crate::errors::exception;
use crate::job::Job;

#[pyclass(frozen, module = "cipherline._native")]
pub(crate) struct Simulation(Catalog, Spec);

#[pymethods]
impl Simulation {
    #[new]
    fn new(catalog: Catalog, scheme: &str, system: &str, changes: Vec<(String, String)>) -> Self {
        let spec = Spec::new(scheme, system);
        Self(catalog, changes.iter().fold(spec, |spec, (key, value)| spec.with(key, value)))
    }

    #[pyo3(signature = (workload, checkpoint = None, shelf = None))]
    fn start_run(
        &self,
        workload: String,
        checkpoint: Option<PathBuf>,
        shelf: Option<(PathBuf, String)>,
    ) -> PyResult<Job> {
        let (spec, shelf) = (self.1.clone(), shelf.map(|(folder, build)| Shelf { folder, build }));
        self.0.start(move |all, progress| {
            let shared = (checkpoint.as_deref(), shelf.as_ref());
            cipherline_sim::run_sharing(all, &spec, &workload, shared, progress)
        })
    }

    fn start_explain(&self, workload: String, picks: Vec<String>) -> PyResult<Job> {
        let spec = self.1.clone();
        self.0.start(move |all, progress| {
            let picks: Vec<_> = picks.iter().map(String::as_str).collect();
            cipherline_sim::explain(all, &spec, &workload, &picks, progress)
        })
    }

    fn plan(&self, workloads: Vec<String>) -> PyResult<String> {
        let workloads = Vec::from_iter(workloads.iter().map(String::as_str));
        self.0.answer(|all| cipherline_sim::plan(all, &self.1, &workloads))
    }

    fn unused(&self, keys: Vec<String>) -> PyResult<String> {
        self.0.answer(|all| cipherline_sim::unused(all, &self.1, &keys))
    }

    fn show(&self) -> PyResult<String> {
        self.0.answer(|all| cipherline_sim::show(all, &self.1))
    }

    fn files(&self) -> PyResult<Vec<OsString>> {
        let files = self.1.files(&self.0.all).map_err(exception)?;
        Ok(files.into_iter().map(PathBuf::into_os_string).collect())
    }
}
