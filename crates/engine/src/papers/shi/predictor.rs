//! Guessing a line's sequence number from its page's root, and choosing the next one.

use cipherline_base::{Archive, Result, Saved, saved};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::ranges::Ranges;
use super::settings::{PredictSettings, Prediction};
use crate::{Guess, Moment};

/// The most old roots.
pub(super) const OLD_ROOTS: usize = 2;

/// What the page table holds for a page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Roots {
    pub root: u64,
    pub old: [u64; OLD_ROOTS],
    /// One bit for each recent read: set if it was mispredicted.
    pub history: u64,
    /// The highest number in the page, which only the hardened design keeps.
    pub highest: u64,
}

saved!(Roots { root, old, history, highest });

pub(super) struct Predictor {
    pub settings: PredictSettings,
    pub resets: u64,
    /// Only two-level prediction has them.
    pub ranges: Option<Ranges>,
    random: Xoshiro256PlusPlus,
}

impl Saved for Predictor {
    fn exchange(&mut self, archive: &mut Archive) {
        self.ranges.iter_mut().for_each(|ranges| ranges.exchange(archive));
        archive.exchange_opaque(&mut self.random);
    }
}

impl Predictor {
    pub fn new(settings: PredictSettings, seed: u64) -> Result<Self> {
        let is_two_level = settings.prediction == Prediction::TwoLevel;
        let ranges = is_two_level.then(|| Ranges::new(&settings)).transpose()?;
        Ok(Self { settings, resets: 0, ranges, random: Xoshiro256PlusPlus::seed_from_u64(seed) })
    }

    /// Numbers stay well clear of both ends of 64 bits.
    pub fn random_root(&mut self) -> u64 {
        self.random.next_u64() >> 3 | 1 << 61
    }

    /// Gives a new page the ranges that the writes behind its lines' `numbers` would have left.
    pub fn add_page(&mut self, page: usize, roots: &Roots, numbers: impl Iterator<Item = u64>) {
        let Some(mut ranges) = self.ranges.take() else { return };
        for (offset, number) in numbers.enumerate() {
            ranges.set(page, offset, self.distance(roots, number).unwrap_or(0));
        }
        self.ranges = Some(ranges);
    }

    /// The guesses for line `offset` of `page`, in the order in which they are tried. `latest` is
    /// the offset register.
    #[inline]
    pub fn guess(
        &mut self,
        page: usize,
        roots: &Roots,
        offset: usize,
        latest: Guess,
        guesses: &mut Vec<Guess>,
    ) {
        let PredictSettings { prediction: kind, depth, swing, root_history, .. } = self.settings;
        guesses.clear();
        if kind == Prediction::None {
            return;
        }
        let first =
            roots.root + self.ranges.as_mut().map_or(0, |ranges| ranges.look_up(page, offset));
        guesses.extend((first..=first + depth).map(|number| (number, Moment::default())));
        let mut add = |number: u64, made| {
            if guesses.iter().all(|guess| guess.0 != number) {
                guesses.push((number, made));
            }
        };
        for &old in &roots.old[..root_history] {
            (old..=old + depth).for_each(|number| add(number, Moment::default()));
        }
        if kind == Prediction::Context {
            (latest.0.saturating_sub(swing)..=latest.0 + swing)
                .for_each(|distance| add(roots.root + distance, latest.1));
        }
    }

    /// Records a read of `number`, and resets the root if too many were mispredicted. Returns the
    /// number's distance from the root, unless it counts from an old one.
    #[inline]
    pub fn learn(
        &mut self,
        page: usize,
        roots: &mut Roots,
        offset: usize,
        number: u64,
        was_right: bool,
    ) -> Option<u64> {
        let distance = self.distance(roots, number);
        self.ranges.iter_mut().for_each(|ranges| ranges.set(page, offset, distance.unwrap_or(0)));
        roots.history = (roots.history << 1 | u64::from(!was_right))
            & u64::MAX >> (64 - self.settings.history_bits);
        if self.settings.prediction != Prediction::None
            && roots.history.count_ones() >= self.settings.reset_threshold
        {
            let root =
                if self.settings.rising_roots { roots.highest + 1 } else { self.random_root() };
            *roots = Roots { root, old: [roots.root, roots.old[0]], history: 0, highest: root };
            self.ranges.iter_mut().for_each(|ranges| ranges.clear_page(page));
            self.resets += 1;
        }
        distance
    }

    /// The number under which to write a line that has `old`.
    #[inline]
    pub fn next(&mut self, page: usize, roots: &mut Roots, offset: usize, old: u64) -> u64 {
        // Tampering could bring a number near the top; it must not take the page's roots there.
        let raised = old.min(u64::MAX >> 1) + 1;
        let number = if self.settings.rising_roots || self.settings.prediction == Prediction::None {
            raised.max(roots.root)
        } else {
            // As published, a line that has gone too far starts again at the root, and reuses pads.
            self.distance(roots, old).map_or(roots.root, |_| raised)
        };
        roots.highest = roots.highest.max(number);
        if let Some(ranges) = &mut self.ranges {
            ranges.load(page);
            ranges.set(page, offset, number - roots.root);
        }
        number
    }

    /// Forgets what belongs to the pages of ageing.
    pub fn forget(&mut self) {
        self.ranges.iter_mut().for_each(Ranges::clear);
        self.reset_stats();
    }

    pub fn reset_stats(&mut self) {
        self.ranges.iter_mut().for_each(Ranges::reset_stats);
        self.resets = 0;
    }

    #[inline]
    fn distance(&self, roots: &Roots, number: u64) -> Option<u64> {
        number.checked_sub(roots.root).filter(|&distance| {
            self.settings.rising_roots || distance <= self.settings.max_distance
        })
    }
}
