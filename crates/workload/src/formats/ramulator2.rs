//! Ramulator 2's SimpleO3 and LoadStoreTrace front ends.

use super::accesses::bubbles;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Part, Record};

pub const SIMPLE_O3: Format = Format {
    name: "ramulator2-simpleo3",
    about: "ramulator-cpu as Ramulator 2 reads it, through caches; only with --format",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: SimpleO3::CODEC,
};

pub const LOAD_STORE: Format = Format {
    name: "ramulator2-loadstore",
    about: "Ramulator 2's memory trace: LD|ST address",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: LoadStore::CODEC,
};

const AN_ADDRESS: &str = "an address (decimal, or hex after 0x)";
const NO_ACCESS: u64 = u64::MAX;

#[derive(Default)]
struct SimpleO3;

impl LineFormat for SimpleO3 {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let gap = bubbles(fields, records)?;
        match fields.number(false, AN_ADDRESS)? {
            NO_ACCESS => records.extend([gap, 1].map(|gap| Record { gap, ..Record::default() })),
            address => records.push(Record { gap, ..Record::of_line(Kind::Load, address) }),
        }
        let written = if fields.at_end() { NO_ACCESS } else { fields.number(false, AN_ADDRESS)? };
        if written != NO_ACCESS {
            records.push(Record { part: Part::Further, ..Record::of_line(Kind::Store, written) });
        }
        Ok(())
    }

    /// Nothing in a file tells it from Ramulator 1's, whose published traces are filtered.
    fn likelihood(&self) -> Likelihood {
        Likelihood::Unlikely
    }
}

#[derive(Default)]
struct LoadStore;

impl LineFormat for LoadStore {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let kind = fields.word(&[("LD", Kind::Load), ("ST", Kind::Writeback)], "LD or ST")?;
        records.push(Record::of_line(kind, fields.number(false, AN_ADDRESS)?));
        Ok(())
    }
}
