//! The paper's prediction over split counters, which no paper has tried.
//!
//! A leaf's major counter is the root, and is taken to come with the page's translation at no cost.
//! The guesses are the first `sequence.depth` + 1 minors.

use cipherline_base::settings::Setting;
use cipherline_base::{Archive, Error, Result, bad_input};

use crate::{Blueprint, Nonce, PadPredictor, Part};

pub const PART: Part<Box<dyn PadPredictor>> = Part { name: "minor", settings: &[], build };

struct Minor {
    minors: u64,
    guesses: u64,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn PadPredictor>> {
    let settings = &blueprint.settings;
    if !settings.is("scheme.counters", "split") {
        return Err(bad_input!(
            "scheme.predictor = minor needs scheme.counters = split, whose major is the root of its guesses"
        ));
    }
    let number = |key| u64::parse(settings.text(key).unwrap_or_default()).map_err(Error::Failed);
    let minors = 1 << number("split.minor_bits")?;
    Ok(Box::new(Minor { minors, guesses: (number("sequence.depth")? + 1).min(minors) }))
}

impl PadPredictor for Minor {
    fn width(&self) -> u32 {
        self.guesses as u32
    }

    fn guess(&mut self, nonce: Nonce, guesses: &mut Vec<u64>) {
        let root = nonce.counter - nonce.counter % self.minors;
        guesses.extend(root..root + self.guesses);
    }

    fn checkpoint(&mut self, _: &mut Archive) {}
}
