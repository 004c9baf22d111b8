//! Shi's pad prediction (ISCA 2005) over split counters, which no paper has tried.
//!
//! A leaf's major counter is the root, and is taken to come with the page's translation at no cost.
//! While a leaf is being fetched, pads are computed for the first `sequence.depth` + 1 minors. A right
//! guess still waits for the counter, and the tree checks that as ever.

use std::rc::Rc;

use cipherline_base::settings::Setting;
use cipherline_base::{Archive, Error, Result, bad_input};
use serde_json::json;

use super::computed::CounterPads;
use super::{Counter, PadFunction, PadSource};
use crate::{Blueprint, Cx, Part, Profile, Stats, Value, share, stats_of};

pub(super) const PART: Part<Box<dyn PadSource>> = Part { name: "predicted", settings: &[], build };

struct Predicted {
    pads: Rc<CounterPads>,
    minors: u64,
    guesses: u64,
    fetches: u64,
    right: u64,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn PadSource>> {
    let text = |key| blueprint.settings.text(key).unwrap_or_default();
    if !text("scheme.counters").eq_ignore_ascii_case("split") {
        return Err(bad_input!(
            "scheme.pads = predicted needs scheme.counters = split, whose major is the root of its guesses"
        ));
    }
    let number = |key| u64::parse(text(key)).map_err(Error::Failed);
    let minors = 1 << number("split.minor_bits")?;
    Ok(Box::new(Predicted {
        pads: Rc::new(CounterPads::new(&blueprint.keys)),
        guesses: (number("sequence.depth")? + 1).min(minors),
        minors,
        fetches: 0,
        right: 0,
    }))
}

impl PadSource for Predicted {
    fn checkpoint(&mut self, _: &mut Archive) {}

    fn function(&self) -> Rc<dyn PadFunction> {
        self.pads.clone()
    }

    fn pad(&mut self, cx: &mut Cx, counter: &Counter) -> Value {
        let nonce = counter.nonce;
        if nonce.level > 0 || !counter.was_fetched {
            return self.pads.compute(cx, counter);
        }
        let minor = nonce.counter % self.minors;
        self.fetches += 1;
        self.right += u64::from(minor < self.guesses);
        let guesses = (0..self.guesses).map(|guess| (counter.asked, guess == minor));
        cx.guessed_aes(nonce.blocks(), guesses, counter.known, || self.pads.pad(nonce))
    }

    fn describe(&self, profile: &mut Profile) {
        profile.aes_blocks_per_line += 5 * (self.guesses + 1) as u32;
    }

    fn report(&self, stats: &mut Stats) {
        stats.extend(stats_of(json!({ "prediction_rate": share(self.right, self.fetches) })));
    }

    fn reset_stats(&mut self) {
        (self.fetches, self.right) = (0, 0);
    }
}
