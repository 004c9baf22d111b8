//! What there is to choose from.

use cipherline_base::settings::{Declaration, Json, SettingsFile};
use cipherline_base::{Result, unknown_name};
use cipherline_engine::Catalog;
use cipherline_workload::Listing;
use serde_json::json;

use crate::prefetchers;
use crate::spec::{SYSTEMS, declared};

const KINDS: [&str; 5] = ["schemes", "systems", "workloads", "formats", "settings"];

/// Everything of one `kind`, each with a name and a line of description.
pub fn list(catalog: &Catalog, kind: &str) -> Result<Json> {
    let setting = |declaration: &Declaration| {
        let mut choices = [declaration.choices, &catalog.choices(declaration.key)].concat();
        if declaration.key.ends_with(".prefetchers") {
            choices.extend(prefetchers::choices());
        }
        json!({
            "name": declaration.key,
            "description": declaration.about(),
            "default": declaration.default,
            "choices": choices,
        })
    };
    let preset = |(name, text): &(&str, &str)| {
        Ok(json!({ "name": name, "description": SettingsFile::parse(name, text)?.description }))
    };
    let listing = |listing: Listing| {
        let parameter = |declaration: &Declaration| {
            let key = declaration.key.rsplit('.').next().unwrap_or(declaration.key);
            setting(&Declaration { key, ..*declaration })
        };
        let parameters: Json = listing.parameters.iter().map(parameter).collect();
        json!({ "name": listing.name, "description": listing.about, "parameters": parameters })
    };
    match kind {
        "schemes" => catalog.presets.iter().map(preset).collect(),
        "systems" => SYSTEMS.iter().map(preset).collect(),
        "workloads" => Ok(cipherline_workload::programs().into_iter().map(listing).collect()),
        "formats" => Ok(cipherline_workload::formats().into_iter().map(listing).collect()),
        "settings" => Ok(declared(catalog).declarations().map(setting).collect()),
        _ => Err(unknown_name("list", kind, KINDS)),
    }
}
