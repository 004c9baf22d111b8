//! What a configured scheme can truly be said to stop: its design's aims, less what a weakness
//! takes away, and the odds and counts that bound the rest.

use cipherline_base::choice;
use serde_json::{Value as Json, json};

use crate::{Profile, Threat};

/// Tampering that passes more often than this is not counted as stopped. It is the chance of
/// guessing a VAULT counter, the weakest check of any built-in scheme.
const LIKELY: f64 = 1.0 / 65_536.0;

const TAMPERING: [Threat; 3] = [Threat::Spoofing, Threat::Splicing, Threat::Replay];

choice! {
    /// Why a scheme fails at something that its design aims for.
    #[non_exhaustive]
    pub enum Weakness {
        /// Pads and MAC masks are linear in the address.
        LinearPads = "linear-pads",
        /// A line comes back to a pad that it has used.
        PadReuse = "pad-reuse",
        /// A line draws the same random vector twice.
        ShortVectors = "short-vectors",
        /// A line's copy of its counter never goes stale.
        ReplayableCopies = "replayable-copies",
        /// The blocks of an encrypted leaf can change places.
        SwappableCounters = "swappable-counters",
        /// Damage to an encrypted leaf can give a counter an old value.
        GuessableCounters = "guessable-counters",
        /// One virtual machine can have another's line decrypted.
        CrossVmReplay = "cross-vm-replay",
        /// A forgery often passes by chance.
        ShortMac = "short-mac",
        /// Part of memory is left as it is.
        DmaRegion = "dma-region",
        /// Data crosses a link before it is protected.
        PlaintextLink = "plaintext-link",
    }
}

/// A weakness of one configuration.
#[derive(Debug, Clone)]
pub struct Broken {
    /// Which it is.
    pub weakness: Weakness,
    /// The aims that it defeats.
    pub threats: Vec<Threat>,
    /// For the user: how, and what repairs it.
    pub why: &'static str,
}

/// The limits of what a scheme stops.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Bounds {
    /// The chance that one changed or moved line passes its checks.
    pub forgeries_per_trial: f64,
    /// The chance that damage to a counter lets one old line pass.
    pub guesses_per_trial: f64,
    /// About how many writes to a line bring back an old pad or vector, if any number does.
    pub writes_to_repeat: Option<u64>,
    /// Whether the core gets a line before its checks end.
    pub releases_early: bool,
}

impl Profile {
    /// Whether the design is meant to stop `threat`, broken or not.
    pub fn aims_at(&self, threat: Threat) -> bool {
        self.protects_against.contains(&threat)
            || self.broken.iter().any(|broken| broken.threats.contains(&threat))
    }

    /// Whether this configuration has the `weakness`.
    pub fn has(&self, weakness: Weakness) -> bool {
        self.broken.iter().any(|broken| broken.weakness == weakness)
    }

    /// Withdraws those of `threats` that the parts described so far aim at.
    pub fn concede(&mut self, weakness: Weakness, threats: &[Threat], why: &'static str) {
        let lost: Vec<_> = threats.iter().copied().filter(|&threat| self.aims_at(threat)).collect();
        if self.has(weakness) || lost.is_empty() && !threats.is_empty() {
            return;
        }
        self.protects_against.retain(|threat| !lost.contains(threat));
        self.broken.push(Broken { weakness, threats: lost, why });
    }

    /// Notes a check of so many `bits`, which a read tries on so many `candidates` for its line.
    /// Returns whether forgeries are then too likely for it to count.
    pub fn checks_with(&mut self, bits: u32, candidates: u32) -> bool {
        let chance = (f64::from(candidates) * chance_of_guessing(bits)).min(1.0);
        self.bounds.forgeries_per_trial = self.bounds.forgeries_per_trial.max(chance);
        if chance > LIKELY {
            let why =
                "the MAC is so short that a forgery often passes by chance; raise scheme.mac_bits";
            self.concede(Weakness::ShortMac, &TAMPERING, why);
        }
        chance > LIKELY
    }

    /// Notes that damage to a leaf without a MAC scrambles as few as so many `bits` of a counter.
    pub(crate) fn scrambles_counters_by(&mut self, bits: u32) {
        self.bounds.guesses_per_trial = chance_of_guessing(bits);
        if self.bounds.guesses_per_trial > LIKELY {
            let why = "damage to one block of an encrypted leaf changes only a few bits of a counter, \
                       which often gives it an old value; use vault or monolithic counters, or plain leaves";
            self.concede(Weakness::GuessableCounters, &[Threat::Replay], why);
            self.trusts_stored_counters = true;
        }
    }

    /// Gives up an aim that an outer layer never had.
    pub(crate) fn forgo(&mut self, threat: Threat) {
        self.protects_against.retain(|&other| other != threat);
        self.broken.retain(|broken| broken.threats != [threat]);
        self.broken.iter_mut().for_each(|broken| broken.threats.retain(|&other| other != threat));
    }

    /// The keys `protects_against`, `detects_at_check`, `bounds` and `broken` of every document.
    pub fn claims(&self) -> Json {
        let names =
            |threats: &[Threat]| threats.iter().map(|threat| threat.name()).collect::<Json>();
        let broken = |Broken { weakness, threats, why }: &Broken| json!({ "weakness": weakness.name(), "threats": names(threats), "why": why });
        // A bound says nothing where another weakness gets round it.
        let is_bounded = |threat, by: &[Weakness]| {
            let mut others = self.broken.iter().filter(|broken| !by.contains(&broken.weakness));
            self.aims_at(threat) && others.all(|broken| !broken.threats.contains(&threat))
        };
        let Bounds { forgeries_per_trial, guesses_per_trial, writes_to_repeat, releases_early } =
            self.bounds;
        let of_forgeries = is_bounded(Threat::Spoofing, &[Weakness::ShortMac]);
        let of_replays =
            is_bounded(Threat::Replay, &[Weakness::ShortMac, Weakness::GuessableCounters]);
        let of_repeats = is_bounded(Threat::Repeats, &[Weakness::PadReuse, Weakness::ShortVectors]);
        let is_secret = self.protects_against.contains(&Threat::Snooping);
        let is_checked = self.protects_against.contains(&Threat::Spoofing);
        json!({
            "protects_against": names(&self.protects_against),
            "detects_at_check": self.detects_at_check,
            "bounds": {
                "forgeries_per_trial": (of_forgeries && forgeries_per_trial > 0.0).then_some(forgeries_per_trial),
                "replays_per_trial": (of_replays && forgeries_per_trial > 0.0).then(|| forgeries_per_trial.max(guesses_per_trial)),
                "writes_to_repeat": writes_to_repeat.filter(|_| of_repeats),
                "secret_under_rollback": is_secret.then_some(!self.trusts_stored_counters),
                "checked_before_use": is_checked.then_some(!self.detects_at_check && !releases_early),
            },
            "broken": self.broken.iter().map(broken).collect::<Json>(),
        })
    }
}

fn chance_of_guessing(bits: u32) -> f64 {
    (-f64::from(bits)).exp2()
}
