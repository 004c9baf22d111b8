//! What Python must do exactly as the core does: versions, sizes, text and statistics.

use std::path::PathBuf;

use cipherline_base::settings::{Json, Setting, read_text};
use cipherline_base::versions::Format;
use cipherline_base::{Size, bad_input};
use pyo3::prelude::*;

use crate::errors::exception;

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

pub(crate) fn parsed<T: Setting>(name: &str, text: &str) -> PyResult<T> {
    T::parse(text.trim()).map_err(|cause| exception(bad_input!("{name}: {cause}")))
}

#[pyfunction]
fn bytes_in(name: &str, text: &str) -> PyResult<u64> {
    parsed::<Size>(name, text).map(|size| size.0)
}

#[pyfunction]
fn text_of(path: PathBuf) -> PyResult<String> {
    read_text(&path).map_err(exception)
}

#[pyfunction]
fn toml_hint(text: &str, line: usize) -> String {
    cipherline_base::settings::toml_hint(text, line)
}

#[pyfunction]
fn student_t(freedom: f64) -> Option<f64> {
    cipherline_sim::student_t(freedom)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(bytes_in, module)?)?;
    module.add_function(wrap_pyfunction!(text_of, module)?)?;
    module.add_function(wrap_pyfunction!(toml_hint, module)?)?;
    module.add_function(wrap_pyfunction!(student_t, module)?)?;
    module.add_function(wrap_pyfunction!(version_of, module)?)?;
    module.add_function(wrap_pyfunction!(require_known, module)?)?;
    module.add_function(wrap_pyfunction!(upgraded, module)?)
}
