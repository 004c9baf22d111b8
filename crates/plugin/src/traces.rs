//! Inspecting, converting and recording traces.

use std::collections::BTreeMap;
use std::fs::File;

use cipherline_base::bad_input;
use cipherline_workload::{Keep, Notes, Output, Reading};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::job::Job;
use crate::plumbing::parsed;

/// A workload, its format if that is forced, a seed, and changes to `trace.*`.
type Source = (String, Option<String>, String, Vec<(String, String)>);

/// The descriptor of the file to write, and what to call it.
type Destination = (u32, String);

/// A handle of its own, which a stopping job may still use when Python has closed the first.
fn reopened((descriptor, name): Destination) -> PyResult<Output> {
    let file = File::options().read(true).write(true).open(format!("/dev/fd/{descriptor}"))?;
    Ok(Output { file, name, origin: None })
}

#[pyfunction]
fn start_inspect(source: Source) -> PyResult<Job> {
    let (workload, format, seed) = (source.0, source.1, parsed("--seed", &source.2)?);
    Job::start(move |progress| {
        let reading = Reading::changed(format.as_deref(), &source.3)?;
        cipherline_workload::inspect(&workload, &reading, seed, progress)
    })
}

#[pyfunction]
fn start_convert(
    source: Source,
    output: Destination,
    values: bool,
    arguments: bool,
    origin: Option<BTreeMap<String, String>>,
) -> PyResult<Job> {
    let (workload, format, seed) = (source.0, source.1, parsed("--seed", &source.2)?);
    let (output, keep) = (Output { origin, ..reopened(output)? }, Keep { values, arguments });
    Job::start(move |progress| {
        let reading = Reading::changed(format.as_deref(), &source.3)?;
        cipherline_workload::convert(&workload, &reading, seed, keep, &output, progress)
    })
}

#[pyfunction]
fn start_annotate(output: Destination, notes: &str) -> PyResult<Job> {
    let notes = Notes::parse(notes.as_bytes());
    let notes = notes.ok_or_else(|| exception(bad_input!("malformed notes")))?;
    let output = reopened(output)?;
    Job::start(move |progress| Ok(cipherline_workload::annotate(&output, &notes, progress)?.into()))
}

#[pyfunction]
fn tracer_arguments(choices: Vec<(String, String)>) -> PyResult<Vec<String>> {
    cipherline_workload::tracer_arguments(&choices).map_err(exception)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(start_inspect, module)?)?;
    module.add_function(wrap_pyfunction!(start_convert, module)?)?;
    module.add_function(wrap_pyfunction!(start_annotate, module)?)?;
    module.add_function(wrap_pyfunction!(tracer_arguments, module)?)
}
