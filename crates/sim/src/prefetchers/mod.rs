//! Prefetchers. They see physical lines, and what they ask for outside the page is dropped.

mod next_line;
mod stride;

use cipherline_base::{Result, unknown_name};
use cipherline_engine::Line;

/// Makes a prefetcher of the given degree.
type Make = fn(u64) -> Box<dyn Prefetcher>;

const PREFETCHERS: &[(&str, Make)] = &[("next-line", next_line::make), ("stride", stride::make)];

/// An access that reached a prefetcher's cache.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub line: Line,
    pub pc: u32,
    /// Whether it missed, or was the first use of a prefetched line and so would have.
    pub is_new: bool,
}

pub(crate) trait Prefetcher {
    /// Learns from an access, and appends the distances from its line at which to prefetch.
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>);
}

/// The prefetchers that a setting such as `next-line+stride` names.
pub(crate) fn make(names: &str, degree: u64) -> Result<Vec<Box<dyn Prefetcher>>> {
    let names =
        names.split(['+', ',']).map(str::trim).filter(|name| !name.eq_ignore_ascii_case("none"));
    let make = |name: &str| {
        let found = PREFETCHERS.iter().find(|known| known.0.eq_ignore_ascii_case(name));
        found
            .map(|(_, make)| make(degree))
            .ok_or_else(|| unknown_name("prefetcher", name, choices()))
    };
    names.map(make).collect()
}

pub(crate) fn choices() -> impl Iterator<Item = &'static str> {
    ["none"].into_iter().chain(PREFETCHERS.iter().map(|known| known.0))
}
