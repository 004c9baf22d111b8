//! One object of a part's class, and what becomes of its exceptions.

use cipherline_base::{Archive, Error, Result, Saved};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::errors::abandon;

pub(super) struct Instance(Py<PyAny>);

/// A method that is bound once, since it is called for every request.
pub(super) struct Method {
    name: &'static str,
    bound: Py<PyAny>,
}

impl Instance {
    /// `settings` is a JSON list of its own settings' values.
    pub fn new(class: &Py<PyAny>, settings: &str) -> Result<Self> {
        Python::attach(|py| {
            let made = class.call_method1(py, "_make", (settings,));
            made.map(Self).map_err(|error| blame(class.bind(py), error, "__init__"))
        })
    }

    /// Something that does not change while it runs.
    pub fn get<T>(
        &self,
        name: &str,
        read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        Python::attach(|py| {
            let object = self.0.bind(py);
            object.getattr(name).and_then(read).map_err(|error| blame(object, error, name))
        })
    }

    /// `None` where the class has that in its place.
    pub fn optional(&self, name: &'static str) -> Result<Option<Method>> {
        self.get(name, |it| Ok((!it.is_none()).then(|| Method { name, bound: it.unbind() })))
    }

    pub fn method(&self, name: &'static str) -> Result<Method> {
        self.get(name, |it| Ok(Method { name, bound: it.unbind() }))
    }

    /// Any exception in `call`, which also checks the answer, ends the run.
    #[inline]
    pub fn call<T>(
        &self,
        method: &Method,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> T {
        let outcome = Python::attach(|py| {
            call(method.bound.bind(py)).map_err(|error| blame(self.0.bind(py), error, method.name))
        });
        outcome.unwrap_or_else(|error| abandon(error))
    }

    pub fn checkpoint(&self, archive: &mut Archive) {
        let exchanged = Python::attach(|py| {
            let mut state: Vec<u8> = self.0.call_method0(py, "_saved")?.extract(py)?;
            state.exchange(archive);
            self.0.call_method1(py, "_restore", (state,))
        });
        if exchanged.is_err() {
            archive.refuse();
        }
    }
}

/// Fails unless an answer `is_sound`.
pub(super) fn require(is_sound: bool, fault: impl FnOnce() -> String) -> PyResult<()> {
    if is_sound { Ok(()) } else { Err(PyValueError::new_err(fault())) }
}

#[cold]
fn blame(part: &Bound<'_, PyAny>, error: PyErr, member: &str) -> Error {
    let py = part.py();
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        return Error::Interrupted;
    }
    let said = part.call_method1("_blame", (error.into_value(py), member));
    Error::BadInput(said.map_or_else(|other| other.to_string(), |said| said.to_string()))
}
