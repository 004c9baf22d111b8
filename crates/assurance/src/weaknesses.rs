//! Weaknesses in our reading of published designs, each shown on the running model.

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result, bad_input};
use cipherline_engine::{Catalog, Line};
use serde_json::json;

use crate::attacks::{
    forge_mac, hand_over, recover_plaintext, replay_compressed, replay_under_siblings_counter,
};
use crate::outcome::Outcome;
use crate::rig::{Rig, Step, campaign, xor};
use crate::{FORMAT_VERSION, Target};

const DEFAULT_TRIALS: u64 = 10;
/// Writes to one line, within which a pad must come round.
const PATIENCE: usize = 4096;

struct Weakness {
    name: &'static str,
    about: &'static str,
    published: &'static str,
    hardened: &'static str,
    trial: fn(&mut Rig) -> Step<Outcome>,
}

const WEAKNESSES: &[Weakness] = &[
    Weakness {
        name: "pad-recovery",
        about: "40 known lines decrypt another one",
        published: "rmcc",
        hardened: "rmcc-hardened",
        trial: recover_plaintext,
    },
    Weakness {
        name: "mac-forgery",
        about: "2,300 watched lines allow a forged MAC",
        published: "rmcc",
        hardened: "rmcc-hardened",
        trial: forge_mac,
    },
    Weakness {
        name: "cross-vm-replay",
        about: "a recorded line decrypts for its page's next owner",
        published: "counter-light",
        hardened: "counter-light-hardened",
        trial: hand_over,
    },
    Weakness {
        name: "pad-reuse",
        about: "a line that is written often returns to an old pad",
        published: "predict",
        hardened: "predict-hardened",
        trial: await_old_pad,
    },
    Weakness {
        name: "replayable-copies",
        about: "an old compressed line replays with its copy of the counter",
        published: "pcpt",
        hardened: "pcpt-hardened",
        trial: replay_compressed,
    },
    Weakness {
        name: "swappable-counters",
        about: "a leaf's blocks move, so an old line replays under a sibling's counter",
        published: "pcpt",
        hardened: "pcpt-hardened",
        trial: replay_under_siblings_counter,
    },
];

/// Runs so many `trials` (by default 10) of each demonstration on its published scheme and on the
/// hardened one. `target` turns a scheme's name into what is run.
pub fn weaknesses(
    catalog: &Catalog,
    target: impl Fn(&str) -> Target,
    trials: Option<u64>,
    progress: &Progress,
) -> Result<Json> {
    let (trials, mut rows) = (trials.unwrap_or(DEFAULT_TRIALS), Vec::new());
    for weakness in WEAKNESSES {
        let mut row = json!({ "weakness": weakness.name, "about": weakness.about });
        let variants = [("published", weakness.published), ("hardened", weakness.hardened)];
        for (index, (variant, scheme)) in variants.into_iter().enumerate() {
            let blueprint = target(scheme).for_trials(catalog, progress)?;
            let done = |share| {
                (rows.len() as f64 + (index as f64 + share) / 2.0) / WEAKNESSES.len() as f64
            };
            let tally = campaign(&blueprint, weakness.name, trials, 1, done, weakness.trial)?;
            if tally.malfunctions > 0 {
                return Err(bad_input!("with these settings, {scheme} fails before any tampering"));
            }
            row[variant] = json!({ "scheme": scheme, "seed": blueprint.seed, "successes": tally.leaked + tally.corrupted });
        }
        rows.push(row);
    }
    Ok(json!({
        "format_version": FORMAT_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "trials": trials,
        "weaknesses": rows,
    }))
}

/// With no tampering at all, decrypts a later write with the pad of a known earlier one.
fn await_old_pad(rig: &mut Rig) -> Step<Outcome> {
    let (victim, known) = (rig.victim, rig.noise());
    rig.write(victim, known)?;
    let pad = xor(rig.stored(victim).line(), &known);
    for _ in 0..PATIENCE {
        let secret = rig.noise();
        // A cache fetches a line before it writes it back. Those reads are mispredicted, and would
        // soon reset the root if no other read of the page were predicted.
        rig.read(Line(victim.0 ^ 1))?;
        rig.read(victim)?;
        rig.write(victim, secret)?;
        if xor(rig.stored(victim).line(), &pad) == secret {
            return Ok(Outcome::Leaked);
        }
    }
    Ok(Outcome::Harmless)
}
