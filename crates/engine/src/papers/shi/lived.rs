//! A page's root and numbers as its reads and writes would leave them.

use cipherline_base::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::predictor::{Predictor, Roots};
use super::settings::Prediction;
use crate::blocks::lived::{Ages, Entry, Use};
use crate::{Guess, Moment};

/// Offsets that are remembered, and the share of the reads that replace one.
const PAST_OFFSETS: usize = 256;
const REMEMBERED_SHARE: f64 = 1.0 / 64.0;

/// Takes one page at a time, as page 0, through the predictor.
pub(super) struct PageAgeing<'a> {
    predictor: &'a mut Predictor,
    page_lines: usize,
    latest: u64,
    guesses: Vec<Guess>,
    /// The share of the reads that follow one of another page.
    switching_share: f64,
    past: [u64; PAST_OFFSETS],
    random: Xoshiro256PlusPlus,
}

impl<'a> PageAgeing<'a> {
    pub fn new(
        predictor: &'a mut Predictor,
        page_lines: usize,
        switching_share: f64,
        seed: u64,
    ) -> Self {
        Self {
            predictor,
            page_lines,
            latest: 0,
            guesses: Vec::new(),
            switching_share,
            past: [0; _],
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    /// What the offset register holds for the next read. Another page is at some other moment of
    /// such a life. A page that saw only its own offsets would always be guessed, and never reset.
    fn register(&mut self) -> u64 {
        if self.predictor.settings.prediction != Prediction::Context {
            return self.latest;
        }
        if self.random.random_bool(REMEMBERED_SHARE) {
            self.past[self.random.random_range(0..PAST_OFFSETS)] = self.latest;
        }
        if self.random.random_bool(self.switching_share) {
            self.past[self.random.random_range(0..PAST_OFFSETS)]
        } else {
            self.latest
        }
    }
}

impl Ages for PageAgeing<'_> {
    type State = (Roots, Vec<u64>);

    fn fresh(&mut self, _: usize) -> Self::State {
        let root = self.predictor.random_root();
        self.predictor.ranges.iter_mut().for_each(|ranges| ranges.clear_page(0));
        (Roots { root, old: [root; _], history: 0, highest: root }, vec![root; self.page_lines])
    }

    fn undergo(
        &mut self,
        _: usize,
        (roots, numbers): &mut Self::State,
        entry: Entry,
    ) -> Result<bool> {
        let (offset, root) = (entry.slot(), roots.root);
        let number = numbers[offset];
        if entry.kind() == Use::Read {
            let register = (self.register(), Moment::default());
            self.predictor.guess(0, roots, offset, register, &mut self.guesses);
            let was_right = self.guesses.iter().any(|guess| guess.0 == number);
            self.latest =
                self.predictor.learn(0, roots, offset, number, was_right).unwrap_or(self.latest);
        } else {
            numbers[offset] = self.predictor.next(0, roots, offset, number);
        }
        Ok(roots.root != root)
    }

    fn rearranged(
        &self,
        _: usize,
        state: &Self::State,
        from: &[usize],
        to: &[usize],
    ) -> Self::State {
        let mut moved = state.clone();
        from.iter().zip(to).for_each(|(&from, &to)| moved.1[to] = state.1[from]);
        moved
    }
}
