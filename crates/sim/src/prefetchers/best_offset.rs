//! Best-Offset prefetching (Michaud, HPCA 2016): the one offset that would have been both right and
//! in time most often.

use cipherline_base::settings::Settings;
use cipherline_base::{saved, section};
use cipherline_engine::Line;

use super::prefetcher::{Observation, Prefetcher};

section! {
    pub(crate) struct BestOffsetSettings in "best_offset" {
        /// A learning phase ends when an offset reaches this score.
        score_max: u32 = "31", "1" ..= "1M";
        /// It also ends after so many passes over the offsets.
        round_max: u32 = "100", "1" ..= "1M";
        /// With a best score no higher than this, prefetching stops while learning goes on.
        bad_score: u32 = "1";
        /// Entries in the table of recent requests.
        entries: usize = "256", "1" ..= "65536";
        /// Bits of tag in each.
        tag_bits: u32 = "12", "1" ..= "48";
        /// The largest offset tried. Only those with no prime factor above 5 are.
        largest_offset: u64 = "256", "1" ..= "65536";
    }
}

struct BestOffset {
    settings: BestOffsetSettings,
    /// Each offset with its score.
    scores: Vec<(u64, u32)>,
    next: usize,
    rounds: u32,
    /// `None` while prefetching is off.
    offset: Option<u64>,
    /// Tags of lines from which a prefetch would have arrived by now.
    recent: Vec<Option<u64>>,
}

saved!(BestOffset { scores, next, rounds, offset, recent; skip settings });

pub(super) fn make(_degree: u64, settings: &Settings) -> Box<dyn Prefetcher> {
    let settings: BestOffsetSettings = settings.section();
    let without = |mut number: u64, prime: u64| {
        while number.is_multiple_of(prime) {
            number /= prime;
        }
        number
    };
    let offsets = (1..=settings.largest_offset)
        .filter(|&offset| [2, 3, 5].into_iter().fold(offset, without) == 1);
    let (scores, recent) =
        (offsets.map(|offset| (offset, 0)).collect(), vec![None; settings.entries]);
    Box::new(BestOffset { settings, scores, next: 0, rounds: 0, offset: Some(1), recent })
}

impl BestOffset {
    fn slot_and_tag(&self, line: u64) -> (usize, Option<u64>) {
        (
            (line ^ line >> 8) as usize % self.recent.len(),
            Some(line >> 8 & ((1 << self.settings.tag_bits) - 1)),
        )
    }

    fn learn(&mut self, line: Line) {
        let (slot, tag) = self.slot_and_tag(line.0.wrapping_sub(self.scores[self.next].0));
        self.scores[self.next].1 += u32::from(self.recent[slot] == tag);
        let has_won = self.scores[self.next].1 >= self.settings.score_max;
        self.next = (self.next + 1) % self.scores.len();
        self.rounds += u32::from(self.next == 0);
        if has_won || self.rounds >= self.settings.round_max {
            let best = self.scores.iter().min_by_key(|scored| std::cmp::Reverse(scored.1));
            self.offset = best.filter(|best| best.1 > self.settings.bad_score).map(|best| best.0);
            self.scores.iter_mut().for_each(|scored| scored.1 = 0);
            (self.next, self.rounds) = (0, 0);
        }
    }
}

impl Prefetcher for BestOffset {
    fn observe(&mut self, access: Observation, distances: &mut Vec<i64>) {
        if access.is_new {
            self.learn(access.line);
            distances.extend(self.offset.map(|offset| offset as i64));
        }
    }

    fn wants_arrivals(&self) -> bool {
        true
    }

    fn arrive(&mut self, trigger: Line, was_prefetch: bool) {
        if was_prefetch || self.offset.is_none() {
            let (slot, tag) = self.slot_and_tag(trigger.0);
            self.recent[slot] = tag;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The distances asked for after many misses on `lines`, whose fetches take `lag` misses.
    fn learnt(lines: impl Fn(u64) -> u64, lag: u64) -> Vec<i64> {
        let (mut prefetcher, mut distances) = (make(1, &Settings::default()), Vec::new());
        for count in 0..20_000 {
            if count > lag {
                prefetcher.arrive(Line(lines(count - lag - 1)), !distances.is_empty());
            }
            distances.clear();
            prefetcher.observe(
                Observation { line: Line(lines(count)), pc: 0, is_new: true },
                &mut distances,
            );
        }
        distances
    }

    #[test]
    fn it_finds_the_smallest_offset_that_is_right_and_in_time() {
        assert_eq!(learnt(|count| count, 0), [1]);
        assert_eq!(learnt(|count| 3 * count, 0), [3]);
        // Seven has a large prime factor.
        assert_eq!(learnt(|count| count, 6), [8]);
    }

    #[test]
    fn it_stops_on_random_misses_and_starts_again_on_a_stream() {
        let random = |count: u64| (count * count).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 30;
        assert!(learnt(random, 0).is_empty());
        assert_eq!(learnt(|count| if count < 12_000 { random(count) } else { 2 * count }, 0), [2]);
    }
}
