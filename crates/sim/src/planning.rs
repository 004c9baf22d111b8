//! What runs will need, and whether they would be refused, found without running them.

use cipherline_base::Result;
use cipherline_base::settings::{Json, Origin};
use cipherline_engine::Catalog;
use cipherline_workload::{Plan, Reading};
use serde_json::json;

use crate::caches::Caches;
use crate::checkpoint::warmup_settings;
use crate::machine::Machine;
use crate::memory::protects_nothing;
use crate::plans::Plans;
use crate::regions::Regions;
use crate::spec::{Resolved, Spec, declared};

/// Refuses at once what [`run`](crate::run) would refuse before its first record on any of the
/// `workloads`, without building inputs. Otherwise says what the runs depend on.
///
/// Settings come as their `departures` from the [`defaults`]. A policy that this scheme lacks is
/// only listed as `unused`, since another scheme beside it may have one. A key is true there if it
/// comes from the scheme's own file.
pub fn plan(catalog: &Catalog, spec: &Spec, workloads: &[&str]) -> Result<Json> {
    let resolved = spec.read(catalog)?.reviewed(catalog, |key| key.starts_with("scheme."))?;
    let regions = workloads.iter().map(|workload| Regions::of(&resolved, workload));
    let regions: Vec<_> = regions.collect::<Result<_>>()?;
    let Resolved { scheme, system, settings, .. } = &resolved;
    let machine = Machine::unaged(catalog, settings)?;
    let departures = settings.departures();
    let mut unread = Vec::from_iter(settings.unread().filter(|key| departures.contains_key(*key)));
    if protects_nothing(settings) && !unread.is_empty() {
        let of_engine = catalog.defaults()?;
        // The start of the counters also decides which instructions are measured.
        unread.retain(|key| of_engine.has(key) && *key != "counters.start");
    } else {
        unread.clear();
    }
    let unused = settings.given_in_vain().map(|(key, origin)| (key, origin == Origin::SchemeFile));
    let unused: Json = unused.collect();
    let facts = workloads.iter().zip(regions).map(|(&workload, regions)| {
        let traces = regions.as_ref().map_or(vec![workload], |it| it.workloads().collect());
        of_workload(&resolved, &machine, traces)
    });
    Ok(json!({
        "scheme": scheme,
        "system": system,
        "departures": departures,
        "unused": unused,
        "if_filtered": Caches::bypassed(settings),
        "if_unasked": Reading::new(None, settings).unused(),
        "unread_without_protection": unread,
        "warmup_settings": warmup_settings(settings, &machine),
        "workloads": facts.collect::<Result<Vec<_>>>()?,
    }))
}

/// Every setting with its declared default.
pub fn defaults(catalog: &Catalog) -> Result<Json> {
    Ok(declared(catalog)?.resolved().into())
}

/// These values of one setting, as results give them.
pub fn canonical(catalog: &Catalog, key: &str, values: &[String]) -> Result<Json> {
    let mut settings = declared(catalog)?;
    let default = settings.resolved().remove(key).unwrap_or_default();
    let value = |text: &String| {
        settings.set(key, text)?;
        Ok(settings.departures().remove(key).unwrap_or_else(|| default.clone()))
    };
    values.iter().map(value).collect()
}

/// Why these `keys`, which [`plan`] listed as `unused`, have no effect.
pub fn unused(catalog: &Catalog, spec: &Spec, keys: &[String]) -> Result<Json> {
    Ok(json!(spec.read(catalog)?.unused_among(catalog, |key| keys.iter().any(|it| it == key))?))
}

/// It is several `parts` if it has a trace for each region.
fn of_workload(resolved: &Resolved, machine: &Machine, mut parts: Vec<&str>) -> Result<Json> {
    let (mut plans, mut is_filtered) = (Plans::default(), true);
    parts.dedup();
    for part in parts {
        let own = Plans::new(part, &resolved.settings)?;
        is_filtered &= machine.check_traces(&own)?;
        plans.members.extend(own.members);
        plans.reading = own.reading;
    }
    let held = plans.members.iter().map(|plan| Some(plan.host_memory(machine.run.copies)?.0));
    Ok(json!({
        "is_filtered": is_filtered,
        "asked_by_traces": plans.reading.asked(),
        "paths": plans.paths(),
        "files_by_trace": plans.files_by_trace(),
        "is_stream": plans.members.iter().any(Plan::is_stream),
        "data_bytes": held.sum::<Option<u64>>(),
    }))
}
