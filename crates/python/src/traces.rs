//! Inspecting, converting and recording traces.

use std::path::PathBuf;

use cipherline_base::bad_input;
use cipherline_base::settings::Setting;
use pyo3::prelude::*;

use crate::exception;
use crate::job::Job;

/// A workload, its format if that is forced, and a seed.
type Source = (String, Option<String>, String);

fn parse_seed(text: &str) -> PyResult<u64> {
    u64::parse(text).map_err(|cause| exception(bad_input!("--seed: {cause}")))
}

#[pyfunction]
fn start_inspect(source: Source) -> PyResult<Job> {
    let (workload, format, seed) = (source.0, source.1, parse_seed(&source.2)?);
    Job::start(move |progress| {
        cipherline_workload::inspect(&workload, format.as_deref(), seed, progress)
    })
}

#[pyfunction]
fn start_convert(source: Source, output: PathBuf) -> PyResult<Job> {
    let (workload, format, seed) = (source.0, source.1, parse_seed(&source.2)?);
    Job::start(move |progress| {
        cipherline_workload::convert(&workload, format.as_deref(), seed, &output, progress)
    })
}

#[pyfunction]
fn tracer_arguments(choices: Vec<(String, String)>) -> PyResult<Vec<String>> {
    cipherline_workload::tracer_arguments(&choices).map_err(exception)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(start_inspect, module)?)?;
    module.add_function(wrap_pyfunction!(start_convert, module)?)?;
    module.add_function(wrap_pyfunction!(tracer_arguments, module)?)
}
