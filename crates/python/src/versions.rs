//! The versions of the documents that Python stores.

use cipherline_base::bad_input;
use cipherline_base::settings::Json;
use cipherline_base::versions::Format;
use pyo3::prelude::*;

use crate::exception;

#[pyfunction]
fn version_of(format: &str) -> PyResult<u32> {
    Ok(Format::named(format).map_err(exception)?.version())
}

#[pyfunction]
fn require_known(format: &str, version: &str) -> PyResult<()> {
    Format::named(format).and_then(|it| it.require_known(version)).map(drop).map_err(exception)
}

#[pyfunction]
fn upgraded(format: &str, document: &str) -> PyResult<String> {
    let mut document: Json =
        document.parse().map_err(|error| exception(bad_input!("damaged: {error}")))?;
    Format::named(format).and_then(|format| format.upgrade(&mut document)).map_err(exception)?;
    Ok(document.to_string())
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(version_of, module)?)?;
    module.add_function(wrap_pyfunction!(require_known, module)?)?;
    module.add_function(wrap_pyfunction!(upgraded, module)?)
}
