//! Seeded attacks during traffic. They see a scheme only from outside, and compare what happens
//! with what it promises, both ways.

mod integrity;
mod linear_pads;
mod secrecy;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result, Warning};
use cipherline_engine::{Catalog, Profile, Threat};
use serde_json::json;

use self::integrity::{Reach, replay};
pub(crate) use self::integrity::{replay_compressed, replay_under_siblings_counter};
pub(crate) use self::linear_pads::{forge_mac, recover_plaintext};
pub(crate) use self::secrecy::hand_over;
use crate::Target;
use crate::outcome::{Outcome, Tally};
use crate::rig::{Rig, Step, campaign};

const DEFAULT_TRIALS: u64 = 100;

/// Trials of `forge` that share their keys, since watching enough tags is slow.
const FORGERIES_PER_KEY: u64 = 1000;

/// What a scheme says of itself.
struct Claims {
    profile: Profile,
    warnings: Vec<Warning>,
}

struct Attack {
    name: &'static str,
    goal: Goal,
    is_promised: fn(&Claims) -> bool,
    trial: fn(&mut Rig) -> Step<Outcome>,
}

cipherline_base::choice! {
    enum Goal {
        /// The control: nothing is tampered with.
        Nothing = "nothing",
        Corrupt = "corrupt",
        Learn = "learn",
    }
}

const ATTACKS: &[Attack] = &[
    Attack { name: "honest", goal: Goal::Nothing, is_promised: |_| true, trial: honest },
    Attack {
        name: "snoop",
        goal: Goal::Learn,
        is_promised: |claims| claims.stop(Threat::Snooping),
        trial: secrecy::snoop,
    },
    Attack {
        name: "known-plaintext",
        goal: Goal::Learn,
        is_promised: |claims| claims.stop(Threat::Snooping) && !claims.warn_of("linear-pads"),
        trial: recover_plaintext,
    },
    Attack {
        name: "equal-ciphertext",
        goal: Goal::Learn,
        is_promised: |claims| claims.stop(Threat::Repeats),
        trial: secrecy::repeat,
    },
    Attack {
        name: "spoof",
        goal: Goal::Corrupt,
        is_promised: |claims| claims.stop(Threat::Spoofing),
        trial: integrity::spoof,
    },
    Attack {
        name: "forge",
        goal: Goal::Corrupt,
        is_promised: |claims| claims.stop(Threat::Spoofing) && !claims.warn_of("linear-pads"),
        trial: forge_mac,
    },
    Attack {
        name: "splice",
        goal: Goal::Corrupt,
        is_promised: |claims| claims.stop(Threat::Splicing),
        trial: integrity::splice,
    },
    Attack {
        name: "replay-line",
        goal: Goal::Corrupt,
        // Under the present MAC, an old line is just a changed one.
        is_promised: |claims| claims.stop(Threat::Spoofing),
        trial: |rig| replay(rig, Reach::Line),
    },
    Attack {
        name: "replay-mac",
        goal: Goal::Corrupt,
        is_promised: |claims| claims.stop(Threat::Replay),
        trial: |rig| replay(rig, Reach::Mac),
    },
    Attack {
        name: "replay-counter",
        goal: Goal::Corrupt,
        is_promised: |claims| claims.stop(Threat::Replay),
        trial: |rig| replay(rig, Reach::Counter),
    },
    Attack {
        name: "replay-path",
        goal: Goal::Corrupt,
        is_promised: Claims::stop_stale_nodes,
        trial: |rig| replay(rig, Reach::PartOfPath),
    },
    Attack {
        name: "replay-all",
        goal: Goal::Corrupt,
        is_promised: Claims::stop_stale_nodes,
        trial: |rig| replay(rig, Reach::Everything),
    },
    Attack {
        name: "rollback",
        goal: Goal::Learn,
        is_promised: |claims| {
            claims.stop(Threat::Snooping) && !claims.profile.trusts_stored_counters
        },
        trial: secrecy::rollback,
    },
    Attack {
        name: "cross-vm",
        goal: Goal::Learn,
        // A deferred check comes after the other machine has read the line.
        is_promised: |claims| {
            claims.profile.has_keys_per_space
                || claims.stop(Threat::Replay) && !claims.profile.detects_at_check
        },
        trial: secrecy::cross_vm,
    },
];

/// Runs so many `trials` (by default 100) of every attack on a scheme. `docs/threat-model.md`
/// describes the attacks and the document.
pub fn attack(
    catalog: &Catalog,
    target: &Target,
    trials: Option<u64>,
    progress: &Progress,
) -> Result<Json> {
    let blueprint = target.for_trials(catalog, progress)?;
    let (scheme, trials) = (blueprint.scheme()?, trials.unwrap_or(DEFAULT_TRIALS));
    let (claims, mut rows) =
        (Claims { profile: scheme.profile(), warnings: scheme.warnings() }, Vec::new());
    for (index, attack) in ATTACKS.iter().enumerate() {
        let done = |share| (index as f64 + share) / ATTACKS.len() as f64;
        let per_key = if attack.name == "forge" { FORGERIES_PER_KEY } else { 1 };
        let tally = campaign(&blueprint, attack.name, trials, per_key, done, attack.trial)?;
        rows.push(attack.judge(&tally, &claims));
    }
    let holds = rows.iter().all(|row| row["verdict"] != "broken");
    let body = json!({ "trials": trials, "promises_hold": holds, "attacks": rows });
    target.document(&blueprint, body)
}

impl Attack {
    fn judge(&self, tally: &Tally, claims: &Claims) -> Json {
        let successes = match self.goal {
            Goal::Nothing => tally.trials - tally.harmless,
            Goal::Corrupt if claims.profile.detects_at_check => tally.corrupted,
            Goal::Corrupt => tally.corrupted + tally.detected_late,
            Goal::Learn => tally.leaked,
        };
        let is_promised = (self.is_promised)(claims);
        let verdict = match (is_promised, successes > 0) {
            _ if tally.malfunctions > 0 => "broken",
            (true, true) => "broken",
            (true, false) => "holds",
            (false, true) => "exposed",
            (false, false) => "unshown",
        };
        json!({
            "attack": self.name,
            "goal": self.goal.name(),
            "promised": is_promised,
            "verdict": verdict,
            "successes": successes,
            "outcomes": tally.outcomes(),
            "detected_late": tally.detected_late,
            "accesses_to_detection": tally.accesses_to_detection(),
        })
    }
}

impl Claims {
    /// PCPT's weaknesses lie below its lowest tagged level. Stale nodes from there up still show.
    fn stop_stale_nodes(&self) -> bool {
        self.stop(Threat::Replay)
            || self.warn_of("replayable-copies")
            || self.warn_of("swappable-counters")
    }

    fn warn_of(&self, code: &str) -> bool {
        self.warnings.iter().any(|warning| warning.code == code)
    }

    fn stop(&self, threat: Threat) -> bool {
        self.profile.protects_against.contains(&threat)
    }
}

fn honest(rig: &mut Rig) -> Step<Outcome> {
    Ok(rig.observe(|rig| {
        rig.prelude()?;
        rig.flush()?;
        rig.traffic(64)?;
        rig.read(rig.victim)
    }))
}
