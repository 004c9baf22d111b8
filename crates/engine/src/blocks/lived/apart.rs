//! Ageing units that affect no others.
//!
//! One of them passes, in a long life, through the states that many would be in at one moment. So
//! each unit takes the state of a donor at a time of its own, and their overflows are spread out.

use std::ops::Range;

use cipherline_base::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::{Ages, Census, Unit, spread_evenly};

/// Uses in all lives together, for each write in the diary and at the least and the most.
const USES_TO_A_WRITE: u64 = 16;
const BUDGET: Range<u64> = 2_000_000..32_000_000;
/// Uses in one life. The longer holds dozens of overflows of the widest minors in use.
const LIFE: Range<u64> = 1 << 14..1 << 18;
const MOST_MOMENTS: u64 = 8192;
const GRADES: u32 = 4;

impl Census {
    /// Hands each unit of `levels` its state.
    pub fn age_apart<A: Ages>(
        &self,
        levels: Range<usize>,
        part: &mut A,
        mut hand: impl FnMut(&Unit, A::State),
    ) -> Result<()> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.ageing.seed);
        let writes_of =
            |class: &[usize]| class.iter().map(|&it| self.units[it].writes).sum::<u64>();
        let classes = self.classes(&levels, GRADES);
        let (all, mut done) = (classes.iter().map(|class| writes_of(class)).sum::<u64>(), 0);
        let budget = (USES_TO_A_WRITE * all).clamp(BUDGET.start, BUDGET.end);
        for mut class in classes {
            let writes = writes_of(&class);
            if writes == 0 {
                class
                    .iter()
                    .for_each(|&it| hand(&self.units[it], part.fresh(self.units[it].level)));
                continue;
            }
            let share = budget * writes / all;
            let donors = (share / LIFE.end).clamp(1, class.len() as u64);
            class.shuffle(&mut random);
            let mut places = spread_evenly(random.random());
            for family in class.chunks(class.len().div_ceil(donors as usize)) {
                self.ageing.progress.report("ageing counters", Some(done as f64 / all as f64))?;
                let (donor, life) = (family[0], share.clamp(LIFE.start, LIFE.end));
                let moments = self.live(&self.units[donor], life, part, &mut random)?;
                for (&unit, place) in family.iter().zip(&mut places) {
                    let state = &moments[(place * moments.len() as f64) as usize];
                    hand(&self.units[unit], self.taken_after(part, (donor, state), unit));
                }
                done += writes_of(family);
            }
        }
        Ok(())
    }

    /// States at even intervals after the first quarter of a life. They cover whole cycles from
    /// one overflow to another, or some parts of a cycle would count twice. Those nearest to an
    /// overflow come first, so that even steps through them give even overflows.
    fn live<A: Ages>(
        &self,
        unit: &Unit,
        life: u64,
        part: &mut A,
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Vec<A::State>> {
        let (entries, mut state) = (self.of(unit), part.fresh(unit.level));
        // A unit that is mostly read needs as many writes as any other.
        let life = life * (entries.len() as u64 / unit.writes).clamp(1, 8);
        let interval = (life / MOST_MOMENTS).max(1);
        let (mut moments, mut overflows) = (Vec::new(), Vec::new());
        let (mut at, mut shift, mut next) = (0, 0, life / 4);
        for age in 0..life {
            if part.undergo(unit.level, &mut state, unit.shifted(entries[at], shift))?
                && age > life / 4
            {
                overflows.push(age);
            }
            at += 1;
            if at == entries.len() {
                (at, shift) = (0, unit.draw_shift(random));
            }
            if age == next {
                moments.push((age, state.clone()));
                // A fixed interval could fall in step with the cycle.
                next = (age / interval + 1) * interval + random.random_range(0..interval);
            }
        }
        if let [first, .., last] = overflows[..]
            && last - first > life / 5
        {
            moments.retain(|(age, _)| (first..last).contains(age));
            let next_overflow = |age| overflows[overflows.partition_point(|&at| at <= age)];
            moments.sort_by_cached_key(|&(age, _)| next_overflow(age) - age);
        }
        Ok(moments.into_iter().map(|(_, state)| state).collect())
    }
}
