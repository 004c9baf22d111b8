//! The metadata cache's misses over many sizes, from one pass of the workload and the caches.
//!
//! What a tree looks up depends on what has missed, so no stack of distances could be exact. Each
//! size has an untimed engine of its own instead, which follows the real one.

use cipherline_base::settings::{Json, Setting};
use cipherline_base::{Result, Size, bad_input};
use cipherline_engine::{Blueprint, Engine, Mode, Traffic};
use serde_json::json;

const KEY: &str = "run.miss_curve";

/// Gives `engine` a follower for each of `sizes`, if it has a metadata cache.
pub(crate) fn attach(engine: &mut Engine, blueprint: &Blueprint, sizes: &str) -> Result<()> {
    let mut blueprint = blueprint.clone();
    for size in parse(sizes)? {
        blueprint
            .settings
            .set("metadata_cache.size", &size.to_string())
            .map_err(|it| it.at(KEY))?;
        if cache_size(engine).is_some() {
            let follower = Engine::new(&blueprint, Mode { timed: false, exact: false });
            engine.add_follower(follower.map_err(|error| error.at(KEY))?);
        }
    }
    Ok(())
}

pub(crate) fn report(engine: &Engine) -> Option<Json> {
    let reads = |follower: &Engine| -> u64 {
        let kinds = [Traffic::Counter, Traffic::Tree, Traffic::Mac];
        kinds.into_iter().map(|kind| follower.traffic().reads(kind)).sum()
    };
    let data = engine.traffic().reads(Traffic::Data) + engine.traffic().writes(Traffic::Data);
    let column =
        |figure: &dyn Fn(&Engine) -> Json| engine.followers().iter().map(figure).collect::<Json>();
    engine.followers().first()?;
    Some(json!({
        "size_bytes": column(&|follower| cache_size(follower).map(|size| size.0).into()),
        "metadata_reads": column(&|follower| reads(follower).into()),
        "reads_per_data_access":
            column(&|follower| (data > 0).then(|| reads(follower) as f64 / data as f64).into()),
    }))
}

fn parse(sizes: &str) -> Result<Vec<Size>> {
    let size = |text: &str| Size::parse(text.trim()).map_err(|cause| bad_input!("{KEY}: {cause}"));
    let mut sizes: Vec<_> = match sizes.to_lowercase().as_str() {
        "none" => Vec::new(),
        "auto" => (13..=23).map(|bits| Size(1 << bits)).collect(),
        _ => sizes.split('+').map(size).collect::<Result<_>>()?,
    };
    sizes.sort();
    sizes.dedup();
    Ok(sizes)
}

fn cache_size(engine: &Engine) -> Option<Size> {
    let parts = engine.scheme().profile().on_chip;
    parts.into_iter().find(|part| part.0 == "metadata_cache").map(|part| part.1)
}
