//! The core's errors as Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cipherline_base::{Error, Result};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

mod defined {
    use pyo3::create_exception;
    use pyo3::exceptions::{PyException, PyRuntimeError, PyValueError};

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
    create_exception!(
        cipherline,
        IntegrityError,
        PyException,
        "Tampering was detected, and the memory is locked."
    );
}

// Every copy of the core raises those of the installed one.
pyo3::import_exception!(cipherline._native, InputError);
pyo3::import_exception!(cipherline._native, SimulationError);
pyo3::import_exception!(cipherline._native, IntegrityError);

pub(crate) fn exception(error: Error) -> PyErr {
    match error {
        Error::BadInput(message) => InputError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Failed(message) => SimulationError::new_err(message),
    }
}

/// Ends the run from inside a part, whose methods cannot fail. It prints nothing.
pub(crate) fn abandon(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// The outcome of `work`, or the error with which it was abandoned.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|cause| Err(*cause.downcast().unwrap_or_else(|other| resume_unwind(other))))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("InputError", py.get_type::<defined::InputError>())?;
    module.add("SimulationError", py.get_type::<defined::SimulationError>())?;
    module.add("IntegrityError", py.get_type::<defined::IntegrityError>())
}
