//! Seeded attacks during traffic. They see a scheme only from outside, and compare what happens
//! with what it promises, both ways.

mod integrity;
mod linear_pads;
mod secrecy;
mod verdict;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use cipherline_engine::{Catalog, Profile, Threat};
use serde_json::json;

use self::integrity::{Reach, replay};
pub(crate) use self::integrity::{replay_compressed, replay_under_siblings_counter};
pub(crate) use self::linear_pads::{forge_mac, recover_plaintext};
pub(crate) use self::secrecy::hand_over;
use self::verdict::{Expectation, Verdict};
use crate::Target;
use crate::outcome::{Outcome, Tally};
use crate::rig::{Rig, Step, campaign};

const DEFAULT_TRIALS: u64 = 100;

/// Trials of `forge` that share their keys, since watching enough tags is slow.
const FORGERIES_PER_KEY: u64 = 1000;

struct Attack {
    name: &'static str,
    goal: Goal,
    /// What is meant to stop it, if anything is and the attack exploits no weakness of that.
    defence: fn(&Profile) -> Option<Defence>,
    trial: fn(&mut Rig) -> Step<Outcome>,
}

#[derive(Clone, Copy)]
enum Defence {
    /// Luck does not help against it.
    Cipher,
    /// A forgery passes it by chance.
    Check,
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
    Attack {
        name: "honest",
        goal: Goal::Nothing,
        defence: |_| Some(Defence::Cipher),
        trial: honest,
    },
    Attack {
        name: "snoop",
        goal: Goal::Learn,
        defence: |claims| claims.aims_at(Threat::Snooping).then_some(Defence::Cipher),
        trial: secrecy::snoop,
    },
    Attack {
        name: "known-plaintext",
        goal: Goal::Learn,
        defence: |claims| {
            (claims.aims_at(Threat::Snooping) && !claims.has("linear-pads"))
                .then_some(Defence::Cipher)
        },
        trial: recover_plaintext,
    },
    Attack {
        name: "equal-ciphertext",
        goal: Goal::Learn,
        defence: |claims| {
            (claims.aims_at(Threat::Repeats) && claims.bounds.writes_to_repeat.is_none())
                .then_some(Defence::Cipher)
        },
        trial: secrecy::repeat,
    },
    Attack {
        name: "spoof",
        goal: Goal::Corrupt,
        defence: |claims| claims.aims_at(Threat::Spoofing).then_some(Defence::Check),
        trial: integrity::spoof,
    },
    Attack {
        name: "forge",
        goal: Goal::Corrupt,
        defence: |claims| {
            (claims.aims_at(Threat::Spoofing) && !claims.has("linear-pads"))
                .then_some(Defence::Check)
        },
        trial: forge_mac,
    },
    Attack {
        name: "splice",
        goal: Goal::Corrupt,
        defence: |claims| claims.aims_at(Threat::Splicing).then_some(Defence::Check),
        trial: integrity::splice,
    },
    Attack {
        name: "replay-line",
        goal: Goal::Corrupt,
        // Under the present MAC, an old line is just a changed one.
        defence: |claims| claims.aims_at(Threat::Spoofing).then_some(Defence::Check),
        trial: |rig| replay(rig, Reach::Line),
    },
    Attack {
        name: "replay-mac",
        goal: Goal::Corrupt,
        defence: against_stale_lines,
        trial: |rig| replay(rig, Reach::Mac),
    },
    Attack {
        name: "replay-counter",
        goal: Goal::Corrupt,
        defence: against_stale_lines,
        trial: |rig| replay(rig, Reach::Counter),
    },
    Attack {
        name: "replay-path",
        goal: Goal::Corrupt,
        defence: against_stale_nodes,
        trial: |rig| replay(rig, Reach::PartOfPath),
    },
    Attack {
        name: "replay-all",
        goal: Goal::Corrupt,
        defence: against_stale_nodes,
        trial: |rig| replay(rig, Reach::Everything),
    },
    Attack {
        name: "rollback",
        goal: Goal::Learn,
        defence: |claims| {
            let defence = if claims.tree.is_empty() { Defence::Cipher } else { Defence::Check };
            (claims.aims_at(Threat::Snooping) && !claims.trusts_stored_counters).then_some(defence)
        },
        trial: secrecy::rollback,
    },
    Attack {
        name: "cross-vm",
        goal: Goal::Learn,
        defence: |claims| {
            // A deferred check comes after the other machine has read the line.
            let check = against_stale_lines(claims).filter(|_| !claims.detects_at_check);
            claims.has_keys_per_space.then_some(Defence::Cipher).or(check)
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
    let (claims, trials) = (blueprint.scheme()?.profile(), trials.unwrap_or(DEFAULT_TRIALS));
    let mut rows = Vec::new();
    for (index, attack) in ATTACKS.iter().enumerate() {
        let done = |share| (index as f64 + share) / ATTACKS.len() as f64;
        let per_key = if attack.name == "forge" { FORGERIES_PER_KEY } else { 1 };
        let tally = campaign(&blueprint, attack.name, trials, per_key, done, attack.trial)?;
        rows.push(attack.judge(&tally, &claims));
    }
    let mut body = claims.claims();
    body["trials"] = trials.into();
    body["promises_hold"] = rows.iter().all(|row| row["verdict"] != Verdict::Broken.name()).into();
    body["attacks"] = rows.into();
    target.document(catalog, &blueprint, body)
}

impl Attack {
    fn expectation(&self, claims: &Profile) -> Expectation {
        // The victim may be any line.
        let is_open = self.goal != Goal::Nothing && claims.has("dma-region");
        match (self.defence)(claims).filter(|_| !is_open) {
            None => Expectation { is_promised: false, bound: None },
            Some(Defence::Cipher) => Expectation { is_promised: true, bound: Some(0.0) },
            Some(Defence::Check) => Expectation {
                is_promised: !claims.has("short-mac"),
                bound: Some(claims.bounds.forgeries_per_trial),
            },
        }
    }

    fn judge(&self, tally: &Tally, claims: &Profile) -> Json {
        let successes = match self.goal {
            Goal::Nothing => tally.trials - tally.harmless,
            Goal::Corrupt if claims.detects_at_check => tally.corrupted,
            Goal::Corrupt => tally.corrupted + tally.detected_late,
            Goal::Learn => tally.leaked,
        };
        let expected = self.expectation(claims);
        let verdict = if tally.malfunctions > 0 {
            Verdict::Broken
        } else {
            expected.judge(successes, tally.trials)
        };
        json!({
            "attack": self.name,
            "goal": self.goal.name(),
            "promised": expected.is_promised,
            "bound": expected.bound,
            "trials_needed": expected.trials_needed(),
            "verdict": verdict.name(),
            "successes": successes,
            "outcomes": tally.outcomes(),
            "detected_late": tally.detected_late,
            "accesses_to_detection": tally.accesses_to_detection(),
        })
    }
}

fn against_stale_lines(claims: &Profile) -> Option<Defence> {
    (claims.aims_at(Threat::Replay) && !claims.has("replayable-copies")).then_some(Defence::Check)
}

/// PCPT's copies stand in for leaves alone. A stale node still shows, if any is stored above them.
fn against_stale_nodes(claims: &Profile) -> Option<Defence> {
    let stores_nodes = claims.aims_at(Threat::Replay) && claims.tree.len() > 2;
    against_stale_lines(claims).or(stores_nodes.then_some(Defence::Check))
}

fn honest(rig: &mut Rig) -> Step<Outcome> {
    Ok(rig.observe(|rig| {
        rig.prelude()?;
        rig.flush()?;
        rig.traffic(64)?;
        rig.read(rig.victim)
    }))
}
