//! Prefetchers. They see physical lines, and what they ask for outside the page is dropped.

mod best_offset;
mod next_line;
mod stride;

use cipherline_base::settings::Settings;
use cipherline_base::{Result, Saved, unknown_name};
use cipherline_engine::Line;

pub(crate) use self::best_offset::BestOffsetSettings;

/// Makes a prefetcher of the given degree.
type Make = fn(u64, &Settings) -> Box<dyn Prefetcher>;

const PREFETCHERS: &[(&str, Make)] =
    &[("next-line", next_line::make), ("stride", stride::make), ("best-offset", best_offset::make)];

/// An access that reached a prefetcher's cache.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub line: Line,
    pub pc: u32,
    /// Whether it missed, or was the first use of a prefetched line and so would have.
    pub is_new: bool,
}

pub(crate) trait Prefetcher: Saved {
    /// Learns from an access, and appends the distances from its line at which to prefetch.
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>);

    /// Whether it learns from [`Prefetcher::arrive`].
    fn wants_arrivals(&self) -> bool {
        false
    }

    /// A prefetch that `trigger` caused has arrived; or `trigger` itself, if it caused none.
    fn arrive(&mut self, _trigger: Line, _was_prefetch: bool) {}
}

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
