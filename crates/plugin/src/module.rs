//! What the module holds.

use pyo3::prelude::*;

use crate::catalog::{ADD_OWN_PARTS, Catalog};
use crate::job::Job;
use crate::{errors, plumbing, traces};

/// Fills a `module` whose catalogs all have what `register` adds.
pub fn fill(
    module: &Bound<'_, PyModule>,
    register: fn(&mut cipherline_engine::Catalog),
) -> PyResult<()> {
    ADD_OWN_PARTS.get_or_init(|| register);
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Catalog>()?;
    module.add_class::<Job>()?;
    module.add_class::<crate::memory::Memory>()?;
    module.add_class::<crate::simulations::Simulation>()?;
    module.add_class::<crate::campaigns::Campaign>()?;
    errors::register(module)?;
    traces::register(module)?;
    plumbing::register(module)
}
