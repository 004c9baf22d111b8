//! PCPT (Guo et al. 2021): parallel paths, curtailed fetches and tree-aware prefetching.
//! `docs/schemes/pcpt.md` has our departures.

mod copy;
mod curtailed;
mod parallel;
mod settings;
mod table;
mod throttle;

use crate::Catalog;
use crate::catalog::presets;

pub(super) fn register(catalog: &mut Catalog) {
    catalog.layouts.push(parallel::PART);
    catalog.compressions.push(curtailed::PART);
    catalog.prefetch_filters.push(throttle::PART);
    catalog.presets.extend(presets![
        "pt",
        "cpt",
        "pcpt",
        "vault-pcpt",
        "itesp-pcpt",
        "pcpt-hardened"
    ]);
}
