//! The core as a Python module. Documents cross the boundary as JSON text.
//!
//! Rust has no stable binary interface, so a plug-in in Rust is not linked to the installed core.
//! It is another copy of that core, with more in its catalog, and runs at the same speed.

mod allocator;
mod campaigns;
mod catalog;
mod errors;
mod job;
mod memory;
mod module;
mod parts;
mod plumbing;
mod simulations;
mod traces;

#[doc(hidden)]
pub use {module::fill, pyo3};

/// Makes this `cdylib` a plug-in. The function is given the built-in catalog, to add to it.
#[macro_export]
macro_rules! plugin {
    ($register:expr) => {
        #[$crate::pyo3::pymodule]
        #[pyo3(crate = "cipherline_plugin::pyo3")]
        fn _native(
            module: &$crate::pyo3::Bound<'_, $crate::pyo3::types::PyModule>,
        ) -> $crate::pyo3::PyResult<()> {
            $crate::fill(module, $register)
        }
    };
}
