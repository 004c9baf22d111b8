//! Keys, operations and memory images, for checking another implementation against this one.

mod script;
mod tampering;

use std::collections::BTreeMap;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result, Size};
use cipherline_engine::{Catalog, Keys};
use serde_json::json;

use self::script::Script;
use crate::Target;
use crate::target::count_within;

const DEFAULT_OPERATIONS: u64 = 400;
const MOST_OPERATIONS: u64 = 1_000_000;
const DEFAULT_SIZE: Size = Size(2 << 20);

/// The vectors of so many random operations (by default 400) on a memory of `size` (by
/// default 2 MiB). `docs/vectors.md` describes the document.
pub fn vectors(
    catalog: &Catalog,
    target: &Target,
    operations: Option<u64>,
    size: Option<Size>,
    progress: &Progress,
) -> Result<Json> {
    let count =
        count_within("operations", operations.unwrap_or(DEFAULT_OPERATIONS), MOST_OPERATIONS)?;
    let mut blueprint = target.blueprint(catalog, size.unwrap_or(DEFAULT_SIZE))?;
    (blueprint.keys, blueprint.progress) = (blueprint.keys.noting_names(), progress.clone());

    let script = Script::played(&blueprint, count)?;
    let cases = tampering::cases(&blueprint, &script)?;
    let keys: BTreeMap<_, _> = (blueprint.keys.names().into_iter())
        .map(|name| (name.clone(), hex::encode(blueprint.keys.bytes(&name))))
        .collect();
    let mut body = json!({
        "secret": hex::encode(Keys::secret_of(blueprint.seed)),
        "keys": keys,
        "tree": script.rig.engine.scheme().profile().tree,
    });
    script.describe(&mut body);
    body["tampering"] = cases.into();
    target.document(catalog, &blueprint, body)
}
