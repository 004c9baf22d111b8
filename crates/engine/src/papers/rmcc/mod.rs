//! RMCC (Wang et al., MICRO 2022). `docs/schemes/rmcc.md` has our departures.

mod memoized;
mod policy;
mod settings;
mod split_pad;
mod table;
#[cfg(test)]
mod tests;

use crate::Catalog;
use crate::catalog::presets;

pub(super) fn register(catalog: &mut Catalog) {
    catalog.pad_sources.push(memoized::PART);
    catalog.presets.extend(presets!["rmcc", "rmcc-hardened"]);
}
