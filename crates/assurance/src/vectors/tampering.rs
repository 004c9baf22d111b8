//! Changes to the final memory that a read must not survive. Each is tried on an engine of its own.

use cipherline_base::Result;
use cipherline_base::settings::Json;
use cipherline_engine::{Blueprint, Bytes, LINE_BYTES, Line};
use serde_json::json;

use super::script::{HOT_LINE, Script, digits_of, stopped};
use crate::rig::Stop;

/// What it does, the threat that it is, and the lines as they then are.
type Case = (String, &'static str, Vec<(Line, Bytes)>);

/// Those that end in an alarm. The rest are beyond the scheme, or it repairs them.
pub(super) fn cases(blueprint: &Blueprint, script: &Script) -> Result<Vec<Json>> {
    let mut alarms = Vec::new();
    for (name, threat, changes) in candidates(blueprint, script)? {
        let mut rig = script.again()?;
        changes.iter().for_each(|&(line, bytes)| rig.memory().write(line, bytes));
        let at = match rig.read(HOT_LINE) {
            Err(Stop::Alarm) => "read",
            _ if rig.engine.check().is_err() => "check",
            _ => continue,
        };
        let change = |(line, bytes): &(Line, Bytes)| json!({ "address": line.address().0, "bytes": digits_of(bytes) });
        alarms.push(json!({
            "name": name,
            "threat": threat,
            "changes": Vec::from_iter(changes.iter().map(change)),
            "read": HOT_LINE.address().0,
            "expect": "alarm",
            "at": at,
        }));
    }
    Ok(alarms)
}

fn candidates(blueprint: &Blueprint, script: &Script) -> Result<Vec<Case>> {
    let mut rig = script.again()?;
    let now = rig.memory().clone();
    let metadata = rig.watching(|rig| rig.read(HOT_LINE)).map_err(stopped)?;
    let mut path = vec![("data", HOT_LINE)];
    path.extend(metadata.iter().map(|&(kind, line)| (kind.name(), line)));
    let neighbour = now.read(Line((HOT_LINE.0 + 1) % blueprint.lines));
    let spliced = vec![(HOT_LINE, neighbour)];
    let mut cases = vec![("move the next line here".to_owned(), "splicing", spliced)];
    let mut replayed = Vec::new();
    for (kind, line) in path {
        let place = format!("the {kind} line at {}", line.address());
        // A bit in each word, so that no parity can take it for the fault of one chip.
        let mut flipped = now.read(line);
        (0..LINE_BYTES / 8).for_each(|word| flipped[8 * word] ^= 1 << word);
        cases.push((format!("flip bits in {place}"), "spoofing", vec![(line, flipped)]));
        if digits_of(&script.earlier.read(line)) != digits_of(&now.read(line)) {
            replayed.push((line, script.earlier.read(line)));
            cases.push((format!("put back the path up to {place}"), "replay", replayed.clone()));
        }
    }
    Ok(cases)
}
