//! Tagged next-line prefetching: a miss, or the first use of a prefetched line, fetches the next.

use cipherline_base::settings::Settings;
use cipherline_base::{Archive, Saved};

use super::prefetcher::{Observation, Prefetcher};

struct NextLine;

impl Saved for NextLine {
    fn exchange(&mut self, _: &mut Archive) {}
}

pub(super) fn make(_degree: u64, _: &Settings) -> Box<dyn Prefetcher> {
    Box::new(NextLine)
}

impl Prefetcher for NextLine {
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>) {
        if access.is_new {
            distances.push(1);
        }
    }
}
