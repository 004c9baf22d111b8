//! The roots and sequence numbers with which a page joins.

use cipherline_base::{Archive, Result, Saved, saved};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::predictor::{Predictor, Roots};
use crate::blocks::counters::{StartKind, StartSettings};
use crate::blocks::pages::PAGE_BYTES;
use crate::{Blueprint, Moment};

/// Pages that stand for all others, under the scattered start.
const SCATTERED_PAGES: u64 = 64;

/// A page takes after one of these, with all its numbers shifted by a random amount.
pub(super) struct Samples(Vec<(Roots, Vec<u64>)>);

/// Which sample a page took after, and by how much it is shifted.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    sample: usize,
    shift: u64,
}

saved!(Origin { sample, shift });

impl Saved for Samples {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.exchange(archive);
    }
}

impl Samples {
    pub fn new(
        blueprint: &Blueprint,
        predictor: &mut Predictor,
        page_lines: usize,
    ) -> Result<Self> {
        let settings = StartSettings::of(blueprint)?;
        let count = match settings.start {
            StartKind::Auto | StartKind::Lived | StartKind::Fresh => 1,
            StartKind::Aged => settings.aged_region.0 / PAGE_BYTES,
            StartKind::Scattered => SCATTERED_PAGES,
        };
        let fresh = |root| {
            (Roots { root, old: [root; _], history: 0, highest: root }, vec![root; page_lines])
        };
        let mut pages: Vec<_> = (0..count).map(|_| fresh(predictor.random_root())).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!blueprint.seed);
        if settings.start == StartKind::Scattered {
            for (roots, numbers) in &mut pages {
                numbers.iter_mut().for_each(|number| *number -= random.random_range(1..1 << 31));
                roots.highest = roots.root;
            }
        }
        let writes = if settings.start == StartKind::Aged {
            count * page_lines as u64 * settings.aged_writes
        } else {
            0
        };
        let (mut latest, mut guesses) = (0, Vec::new());
        for write in 0..writes {
            if write % (1 << 16) == 0 {
                blueprint.progress.report("ageing counters", Some(write as f64 / writes as f64))?;
            }
            let (page, offset) = (
                random.random_range(0..count) as usize,
                random.random_range(0..page_lines as u64) as usize,
            );
            let (roots, numbers) = &mut pages[page];
            predictor.guess(page, roots, offset, (latest, Moment::default()), &mut guesses);
            let was_right = guesses.iter().any(|guess| guess.0 == numbers[offset]);
            latest =
                predictor.learn(page, roots, offset, numbers[offset], was_right).unwrap_or(latest);
            numbers[offset] = predictor.next(page, roots, offset, numbers[offset]);
        }
        predictor.forget();
        Ok(Self(pages))
    }

    /// The start of a new page, from a `random` root.
    pub fn draw(&self, random: u64) -> (Origin, Roots) {
        self.shifted((random % self.0.len() as u64) as usize, random)
    }

    /// Gives the number of a further sample.
    pub fn add(&mut self, page: (Roots, Vec<u64>)) -> usize {
        self.0.push(page);
        self.0.len() - 1
    }

    pub fn shifted(&self, sample: usize, random: u64) -> (Origin, Roots) {
        let (Roots { root, old, history, highest }, shift) = (self.0[sample].0, random >> 1);
        (
            Origin { sample, shift },
            Roots {
                root: root + shift,
                old: old.map(|old| old + shift),
                history,
                highest: highest + shift,
            },
        )
    }

    #[inline]
    pub fn number(&self, origin: Origin, offset: usize) -> u64 {
        self.0[origin.sample].1[offset] + origin.shift
    }
}
