//! The conformance suite, on machines so small that rare events are common.

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use cipherline_engine::Catalog;
use cipherline_engine::conformance::check;
use serde_json::json;

use crate::Target;

const REQUESTS: usize = 3000;

const CASES: [(&str, &[(&str, &str)]); 4] = [
    ("small caches", &[]),
    ("one line of cache", &[("metadata_cache.size", "64B")]),
    ("eager updates, long keys", &[("tree.updates", "eager"), ("cipher.key_bits", "256")]),
    ("scattered counters", &[("counters.start", "scattered")]),
];

/// Takes a scheme through every rule in each case, and gives the first `violation` of each.
pub fn check_conformance(catalog: &Catalog, target: &Target, progress: &Progress) -> Result<Json> {
    let (blueprint, mut cases) = (target.for_trials(catalog, progress)?, Vec::new());
    blueprint.scheme()?;
    for (name, changes) in CASES {
        progress.report("checking", Some(cases.len() as f64 / CASES.len() as f64))?;
        let mut settings = blueprint.settings.clone();
        changes.iter().try_for_each(|(key, text)| settings.set(key, text))?;
        let case = catalog.blueprint_of(settings, blueprint.lines / 4, blueprint.seed);
        let violation = check(&case, REQUESTS).err().map(|violation| violation.to_string());
        cases.push(json!({ "case": name, "violation": violation }));
    }
    let conforms = cases.iter().all(|case| case["violation"].is_null());
    target.document(catalog, &blueprint, json!({ "conforms": conforms, "cases": cases }))
}
