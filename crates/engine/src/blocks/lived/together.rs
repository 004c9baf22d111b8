//! Ageing units that share a table, whose states make sense only at one and the same moment.
//!
//! A sample of every class goes through the diary, pass after pass, in its order.

use std::ops::Range;

use cipherline_base::Result;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Ages, Census, Entry, Unit, spread_evenly};

/// To each line that is written at all.
const WRITES_TO_A_LINE: f64 = 400.0;
/// Uses in all passes together.
const BUDGET: f64 = 48e6;
const USES_PER_REPORT: usize = 1 << 18;

/// The units that will be aged, each with those that will take after it.
pub(crate) struct Sample<'a> {
    census: &'a Census,
    families: Vec<Vec<usize>>,
    /// One pass: each entry with the number of its family.
    script: Vec<(u32, Entry)>,
    passes: usize,
    /// Its share of the uses of the lowest level.
    pub share: f64,
}

impl Census {
    pub fn sample(&self, levels: Range<usize>) -> Sample<'_> {
        let units = || self.units.iter().filter(|unit| levels.contains(&unit.level));
        let lowest = || units().filter(|unit| unit.level == levels.start);
        let written_lines = |unit: &Unit| {
            let spread = if unit.writes > 0 { unit.slots as f64 } else { 0.0 };
            unit.persistence * unit.written_slots as f64 + (1.0 - unit.persistence) * spread
        };
        let writes = lowest().map(|unit| unit.writes).sum::<u64>().max(1);
        let passes =
            (WRITES_TO_A_LINE * lowest().map(written_lines).sum::<f64>() / writes as f64).ceil();
        let uses = units().map(|unit| unit.entries.len()).sum::<usize>();
        let wanted = (BUDGET / (passes * uses as f64)).min(1.0);

        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.ageing.seed);
        let mut families = Vec::new();
        // Each class needs a donor, so a small sample can have only a few.
        for mut class in self.classes(&levels, if wanted < 0.1 { 1 } else { 4 }) {
            class.shuffle(&mut random);
            let donors = ((class.len() as f64 * wanted).round() as usize).max(1);
            families.extend(
                (0..donors).map(|first| {
                    class[first..].iter().step_by(donors).copied().collect::<Vec<_>>()
                }),
            );
        }
        let mut donors = vec![None; self.units.len()];
        for (number, family) in families.iter().enumerate() {
            donors[family[0]] = Some((number as u32, self.units[family[0]].entries.start));
        }
        let next_entry = |&unit: &u32| {
            let (family, at) = donors[unit as usize].as_mut()?;
            *at += 1;
            Some((*family, self.entry(*at - 1)))
        };
        let script: Vec<_> = self.order.iter().filter_map(next_entry).collect();
        let sampled = families.iter().map(|family| &self.units[family[0]]);
        let sampled =
            sampled.filter(|unit| unit.level == levels.start).map(|unit| unit.entries.len());
        let all = lowest().map(|unit| unit.entries.len()).sum::<usize>().max(1);
        Sample {
            census: self,
            share: sampled.sum::<usize>() as f64 / all as f64,
            passes: passes.min((2.0 * BUDGET / script.len().max(1) as f64).ceil()) as usize,
            families,
            script,
        }
    }
}

impl Sample<'_> {
    /// Hands every unit its state. They begin at different times in the first `stagger` of a life.
    pub fn age<A: Ages>(
        self,
        part: &mut A,
        stagger: f64,
        mut hand: impl FnMut(&Unit, A::State),
    ) -> Result<()> {
        let Self { census, families, script, passes, .. } = self;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!census.ageing.seed);
        let donors: Vec<_> = families.iter().map(|family| &census.units[family[0]]).collect();
        let mut states: Vec<_> = donors.iter().map(|unit| part.fresh(unit.level)).collect();
        let latest = stagger * (passes * script.len()) as f64;
        let beginnings = spread_evenly(0.0).take(donors.len()).map(|it| (it * latest) as usize);
        let (beginnings, mut now) = (Vec::from_iter(beginnings), 0);
        for pass in 0..passes {
            let shifts: Vec<_> = donors.iter().map(|unit| unit.draw_shift(&mut random)).collect();
            for piece in script.chunks(USES_PER_REPORT) {
                census
                    .ageing
                    .progress
                    .report("ageing counters", Some(pass as f64 / passes as f64))?;
                for &(family, entry) in piece {
                    let (family, unit) = (family as usize, donors[family as usize]);
                    now += 1;
                    if now <= beginnings[family] {
                        continue;
                    }
                    part.undergo(
                        unit.level,
                        &mut states[family],
                        unit.shifted(entry, shifts[family]),
                    )?;
                }
            }
        }
        for (family, state) in families.iter().zip(&states) {
            for &unit in family {
                hand(&census.units[unit], census.taken_after(part, (family[0], state), unit));
            }
        }
        Ok(())
    }
}
