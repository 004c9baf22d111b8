//! Ranks and banks with a permanent fault, which are always counterless (section IV-E).

use cipherline_base::{Result, bad_input};

use super::settings::LightSettings;
use crate::{Line, MemoryShape};

pub(super) struct Faulty {
    ranks: Vec<usize>,
    /// Each with its rank first.
    banks: Vec<(usize, usize)>,
    memory: MemoryShape,
}

impl Faulty {
    pub fn new(settings: &LightSettings, memory: &MemoryShape) -> Result<Self> {
        let (last_rank, last_bank) = (memory.ranks - 1, memory.banks - 1);
        let up_to = |last, text: &str| text.parse().ok().filter(|&number| number <= last);
        let rank = |text| {
            up_to(last_rank, text).ok_or_else(|| {
                bad_input!(
                    "counter_light.faulty_ranks: {text:?} is not a rank from 0 to {last_rank}"
                )
            })
        };
        let bank = |text: &str| {
            let both = text.split_once(':');
            let both = both.and_then(|it| up_to(last_rank, it.0).zip(up_to(last_bank, it.1)));
            both.ok_or_else(|| {
                bad_input!(
                    "counter_light.faulty_banks: {text:?} is not a bank from 0:0 to {last_rank}:{last_bank}"
                )
            })
        };
        Ok(Self {
            ranks: listed(&settings.faulty_ranks).map(rank).collect::<Result<_>>()?,
            banks: listed(&settings.faulty_banks).map(bank).collect::<Result<_>>()?,
            memory: memory.clone(),
        })
    }

    #[inline]
    pub fn has(&self, line: Line) -> bool {
        if self.ranks.is_empty() && self.banks.is_empty() {
            return false;
        }
        let rank = (self.memory.rank_of)(line);
        self.ranks.contains(&rank) || self.banks.contains(&(rank, (self.memory.bank_of)(line)))
    }
}

fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split(['+', ',']).map(str::trim).filter(|word| !word.eq_ignore_ascii_case("none"))
}
