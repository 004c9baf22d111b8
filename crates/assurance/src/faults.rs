//! Random errors in DRAM chips, and what becomes of the line's next uses. Ordinary ECC lies between
//! the chips and the scheme.

use std::collections::BTreeSet;

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use cipherline_engine::{Catalog, LINE_BYTES, Line, SIDEBAND_BYTES, Traffic};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::json;

use crate::Target;
use crate::ecc::Code;
use crate::outcome::{Outcome, share};
use crate::rig::{Rig, Step, campaign, of_kinds};

const DEFAULT_TRIALS: u64 = 1000;

/// Each chip holds one 64-bit word of a stored line.
const CHIPS: usize = (LINE_BYTES + SIDEBAND_BYTES) / 8;

cipherline_base::choice! {
    enum Pattern {
        Bit = "bit",
        Chip = "chip",
        MultiChip = "multi-chip",
    }
}

/// Injects so many `trials` (by default 1,000) of each kind of error into data, and into each kind
/// of metadata that the scheme has. `docs/faults.md` describes the document.
pub fn faults(
    catalog: &Catalog,
    target: &Target,
    trials: Option<u64>,
    progress: &Progress,
) -> Result<Json> {
    let (blueprint, trials) =
        (target.for_trials(catalog, progress)?, trials.unwrap_or(DEFAULT_TRIALS));
    let sites = sites(&mut Rig::new(&blueprint, blueprint.seed)?);
    let (mut rows, cells) = (Vec::new(), sites.len() * Pattern::ALL.len());
    for (site, codes) in sites {
        for &pattern in Pattern::ALL {
            let done = |share| (rows.len() as f64 + share) / cells as f64;
            let name = format!("{} {}", site.name(), pattern.name());
            let tally =
                campaign(&blueprint, &name, trials, 1, done, |rig| inject(rig, site, pattern))?;
            rows.push(json!({
                "site": site.name(),
                "ecc": codes,
                "fault": pattern.name(),
                "corrected": share(tally.corrected, trials),
                "detected": share(tally.detected, trials),
                "silent": share(tally.corrupted, trials),
                "harmless": share(tally.harmless, trials),
                "malfunctions": tally.malfunctions,
            }));
        }
    }
    target.document(catalog, &blueprint, json!({ "trials": trials, "faults": rows }))
}

/// Data, and the kinds of metadata that a write involves, each with the codes of its lines.
fn sites(rig: &mut Rig) -> Vec<(Traffic, BTreeSet<&'static str>)> {
    let contents = rig.noise();
    // What only a page's first use touches, no trial could damage.
    let mut lines =
        rig.open().and_then(|()| rig.write_through(rig.victim, contents)).unwrap_or_default();
    lines.push((Traffic::Data, rig.victim));
    let codes = |kind| of_kinds(&lines, &[kind]).into_iter().map(|line| code_of(rig, line).name());
    let sites = Traffic::ALL.iter().map(|&kind| (kind, codes(kind).collect::<BTreeSet<_>>()));
    sites.filter(|(_, codes)| !codes.is_empty()).collect()
}

fn code_of(rig: &Rig, line: Line) -> Code {
    Code::beside(rig.engine.scheme().ecc_bits_taken(line))
}

fn inject(rig: &mut Rig, site: Traffic, pattern: Pattern) -> Step<Outcome> {
    rig.prelude()?;
    let (victim, contents) = (rig.victim, rig.contents());
    // A busy scheme may leave its metadata alone, which would then stay unknown.
    rig.is_busy &= site == Traffic::Data;
    let mut metadata = rig.write_through(victim, contents)?;
    metadata.push((Traffic::Data, victim));
    let Some(&line) = of_kinds(&metadata, &[site]).choose(&mut rig.random) else {
        return Ok(Outcome::Harmless);
    };
    let mut chips: [usize; CHIPS] = std::array::from_fn(|chip| chip);
    chips.shuffle(&mut rig.random);
    let count = if pattern == Pattern::MultiChip { rig.random.random_range(2..=4) } else { 1 };
    let (code, sound) = (code_of(rig, line), rig.stored(line));
    let mut stored = code.encode(sound);
    for &chip in &chips[..count] {
        let error = match pattern {
            Pattern::Bit => 1 << rig.random.random_range(0..64),
            Pattern::Chip | Pattern::MultiChip => rig.random.random_range(1..=u64::MAX),
        };
        stored = stored.with_word(chip, stored.word(chip) ^ error);
    }
    // The accesses that follow all go through the controller, so it may as well decode the line now.
    let Some(delivered) = code.decode(stored) else {
        return Ok(Outcome::Detected { accesses: 1, is_late: false });
    };
    rig.memory().write(line, delivered);
    let contents = rig.contents();
    let outcome = rig.observe(|rig| {
        rig.read(victim)?;
        // Some metadata is used by writes alone.
        rig.write_through(victim, contents)?;
        rig.read(victim)
    });
    Ok(if outcome == Outcome::Harmless && delivered == sound {
        Outcome::Corrected
    } else {
        outcome
    })
}
