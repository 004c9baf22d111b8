//! A page's root and numbers as its reads and writes would leave them.

use cipherline_base::Result;

use super::predictor::{Predictor, Roots};
use crate::blocks::lived::{Ages, Entry, Use};
use crate::{Guess, Moment};

/// Takes every page through the predictor as page 0.
pub(super) struct PageAgeing<'a> {
    predictor: &'a mut Predictor,
    page_lines: usize,
    /// The offset register.
    latest: u64,
    guesses: Vec<Guess>,
}

impl<'a> PageAgeing<'a> {
    pub fn new(predictor: &'a mut Predictor, page_lines: usize) -> Self {
        Self { predictor, page_lines, latest: 0, guesses: Vec::new() }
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
            let register = (self.latest, Moment::default());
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
