//! The Python module `cipherline._native`. Documents cross the boundary as JSON text.

mod allocator;
mod campaigns;
mod job;
mod memory;
mod traces;
mod versions;

use std::path::PathBuf;

use cipherline_base::Error;
use cipherline_engine::Catalog;
use cipherline_sim::Spec;
use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::job::Job;

create_exception!(
    cipherline,
    InputError,
    PyValueError,
    "A name, value or file that the user can fix."
);
create_exception!(
    cipherline,
    SimulationError,
    PyRuntimeError,
    "A run failed through no fault of its input."
);

/// A scheme, a system and changed settings.
type Choices = (String, String, Vec<(String, String)>);

fn spec((scheme, system, changes): Choices) -> Spec {
    changes.iter().fold(Spec::new(&scheme, &system), |spec, (key, value)| spec.with(key, value))
}

fn exception(error: Error) -> PyErr {
    match error {
        Error::BadInput(message) => InputError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Failed(message) => SimulationError::new_err(message),
    }
}

#[pyfunction]
#[pyo3(signature = (choices, workload, checkpoint = None))]
fn start_run(choices: Choices, workload: String, checkpoint: Option<PathBuf>) -> PyResult<Job> {
    Job::start(move |progress| {
        let (catalog, checkpoint) = (Catalog::default(), checkpoint.as_deref());
        cipherline_sim::run_with_checkpoint(
            &catalog,
            &spec(choices),
            &workload,
            checkpoint,
            progress,
        )
    })
}

#[pyfunction]
fn start_explain(choices: Choices, workload: String, picks: Vec<String>) -> PyResult<Job> {
    Job::start(move |progress| {
        let picks: Vec<_> = picks.iter().map(String::as_str).collect();
        cipherline_sim::explain(&Catalog::default(), &spec(choices), &workload, &picks, progress)
    })
}

#[pyfunction]
fn plan(choices: Choices, workload: &str) -> PyResult<String> {
    let plan = cipherline_sim::plan(&Catalog::default(), &spec(choices), workload);
    Ok(plan.map_err(exception)?.to_string())
}

#[pyfunction]
fn files_of(choices: Choices) -> PyResult<Vec<std::ffi::OsString>> {
    let files = spec(choices).files(&Catalog::default()).map_err(exception)?;
    Ok(files.into_iter().map(PathBuf::into_os_string).collect())
}

#[pyfunction]
fn show(choices: Choices) -> PyResult<String> {
    Ok(cipherline_sim::show(&Catalog::default(), &spec(choices)).map_err(exception)?.to_string())
}

#[pyfunction]
fn listing(kind: &str) -> PyResult<String> {
    Ok(cipherline_sim::list(&Catalog::default(), kind).map_err(exception)?.to_string())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("InputError", module.py().get_type::<InputError>())?;
    module.add("SimulationError", module.py().get_type::<SimulationError>())?;
    module.add_class::<Job>()?;
    campaigns::register(module)?;
    memory::register(module)?;
    traces::register(module)?;
    versions::register(module)?;
    module.add_function(wrap_pyfunction!(start_run, module)?)?;
    module.add_function(wrap_pyfunction!(start_explain, module)?)?;
    module.add_function(wrap_pyfunction!(plan, module)?)?;
    module.add_function(wrap_pyfunction!(files_of, module)?)?;
    module.add_function(wrap_pyfunction!(show, module)?)?;
    module.add_function(wrap_pyfunction!(listing, module)?)
}
