//! Prefetchers. They see physical lines, and what they ask for outside the page is dropped.

mod best_offset;
mod next_line;
mod prefetcher;
mod stride;

use cipherline_base::settings::Settings;
use cipherline_base::{Result, unknown_name};

pub(crate) use self::best_offset::BestOffsetSettings;
pub(crate) use self::prefetcher::{Observation, Prefetcher};

/// Makes a prefetcher of the given degree.
type Make = fn(u64, &Settings) -> Box<dyn Prefetcher>;

const PREFETCHERS: &[(&str, Make)] =
    &[("next-line", next_line::make), ("stride", stride::make), ("best-offset", best_offset::make)];

/// The prefetchers that a setting such as `next-line+stride` names.
pub(crate) fn make(
    names: &str,
    degree: u64,
    settings: &Settings,
) -> Result<Vec<Box<dyn Prefetcher>>> {
    let names =
        names.split(['+', ',']).map(str::trim).filter(|name| !name.eq_ignore_ascii_case("none"));
    let make = |name: &str| {
        let found = PREFETCHERS.iter().find(|known| known.0.eq_ignore_ascii_case(name));
        found
            .map(|(_, make)| make(degree, settings))
            .ok_or_else(|| unknown_name("prefetcher", name, choices()))
    };
    names.map(make).collect()
}

pub(crate) fn choices() -> impl Iterator<Item = &'static str> {
    ["none"].into_iter().chain(PREFETCHERS.iter().map(|known| known.0))
}
