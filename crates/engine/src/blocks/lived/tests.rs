//! Split counters of one level, whose long run has a closed form.

use cipherline_base::{Progress, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Ages, Diary, Entry, Use};
use crate::Ageing;

const SLOTS: usize = 16;
const LIMIT: u8 = 40;

/// A minor that reaches the limit sets them all to zero.
struct Minors;

impl Ages for Minors {
    type State = [u8; SLOTS];

    fn fresh(&mut self, _: usize) -> Self::State {
        [0; SLOTS]
    }

    fn undergo(&mut self, _: usize, state: &mut Self::State, entry: Entry) -> Result<bool> {
        state[entry.slot()] += 1;
        let overflows = state[entry.slot()] == LIMIT;
        if overflows {
            *state = [0; SLOTS];
        }
        Ok(overflows)
    }

    fn rearranged(
        &self,
        _: usize,
        state: &Self::State,
        from: &[usize],
        to: &[usize],
    ) -> Self::State {
        let mut moved = [0; SLOTS];
        from.iter().zip(to).for_each(|(&from, &to)| moved[to] = state[from]);
        moved
    }
}

fn aged(is_exact: bool, uses: impl Iterator<Item = (u64, usize, Use)>) -> Vec<(u64, [u8; SLOTS])> {
    let mut diary = Diary::default();
    diary.open();
    uses.for_each(|(unit, slot, kind)| diary.note(0, unit, slot, kind));
    let ageing = Ageing::new(is_exact, 1, &Progress::default());
    let (census, mut states) = (diary.close(&[SLOTS], |_| false, &ageing).unwrap(), Vec::new());
    census.age_apart(0..1, &mut Minors, |unit, state| states.push((unit.index, state))).unwrap();
    states
}

#[test]
fn each_unit_is_old_in_its_own_hot_slot_and_what_is_only_read_stays_fresh() {
    let hot = |unit: u64| unit as usize * 7 % SLOTS;
    let kind = |unit| if unit < 4000 { Use::Write } else { Use::Read };
    let states = aged(true, (0..5000).map(|unit| (unit, hot(unit), kind(unit))));
    let mut ages = [0; LIMIT as usize];
    for (unit, mut state) in states {
        ages[usize::from(std::mem::take(&mut state[hot(unit)]))] += u32::from(unit < 4000);
        assert_eq!(state, [0; SLOTS]);
    }
    assert!(ages.iter().all(|count| (70..=130).contains(count)), "{ages:?}");
}

#[test]
fn a_thin_sample_of_even_writes_overflows_as_even_writes_do() {
    const UNITS: u64 = 40_000;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut draw =
        move || (random.random_range(0..UNITS), random.random_range(0..SLOTS as u64) as usize);
    let mut overflows =
        |state: &mut _| Minors.undergo(0, state, Entry::new(draw().1, Use::Write)).unwrap();
    let mut one = [0; SLOTS];
    let rate = (0..4_000_000).filter(|_| overflows(&mut one)).count() as f64 / 4e6;

    let sample =
        (0..UNITS * SLOTS as u64).map(|_| draw()).map(|(unit, slot)| (unit, slot, Use::Write));
    let states = aged(false, sample);
    let on_the_edge =
        states.iter().flat_map(|(_, state)| state).filter(|&&minor| minor == LIMIT - 1);
    let chance = on_the_edge.count() as f64 / (states.len() * SLOTS) as f64;
    assert!((chance / rate - 1.0).abs() < 0.1, "{chance} against {rate}");
}
