//! Suh et al., "Efficient Memory Integrity Verification and Encryption for Secure Processors"
//! (MICRO 2003). `docs/schemes/suh.md` has our departures.

mod cbc;
mod hash_tree;
mod keyed_hash;
mod log_hash;
mod otp;
mod random;
mod timer;

use cipherline_base::settings::Section;

use crate::Catalog;
use crate::catalog::presets;

pub(super) fn register(catalog: &mut Catalog) {
    catalog.schemes.extend([cbc::PART, otp::PART]);
    catalog.versions.extend([random::PART, timer::PART]);
    catalog.integrity_layers.extend([hash_tree::PART, log_hash::PART]);
    catalog.settings.push(keyed_hash::HashSettings::DECLARATIONS);
    catalog.presets.extend(presets!["cbc", "otp", "chtree", "lhash", "chtree-cbc", "lhash-otp"]);
}
