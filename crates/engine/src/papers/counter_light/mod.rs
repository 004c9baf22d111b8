//! Counter-light (Wang et al., ISCA 2024). Its named schemes use RMCC's pads.
//! `docs/schemes/counter-light.md` has our departures.

mod correction;
mod counterless;
mod faulty;
mod format;
mod modes;
mod owners;
mod scheme;
mod settings;
mod switch;

use crate::Catalog;
use crate::catalog::presets;

pub(super) fn register(catalog: &mut Catalog) {
    catalog.schemes.push(scheme::PART);
    catalog.presets.extend(presets!["counter-light", "counter-light-hardened"]);
}
