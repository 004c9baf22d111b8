//! USIMM's traces: `bubbles R address pc` or `bubbles W address`. A write is an instruction too.

use super::accesses::{READ_OR_WRITE, bubbles};
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "usimm",
    about: "USIMM's cache-filtered trace: bubbles R|W hex_address [pc]",
    pacing: Pacing::Instructions,
    filtered: true,
    physical: false,
    codec: Usimm::CODEC,
};

#[derive(Default)]
struct Usimm {
    writes: u64,
    /// Those with a fourth column, which shows that a read's is no PC either.
    long_writes: u64,
}

impl LineFormat for Usimm {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let gap = bubbles(fields, records)?;
        let kind = fields.word(READ_OR_WRITE, "R or W")?;
        let address = fields.hex_address("a hex address")?;
        let has_pc = kind == Kind::Load && !fields.at_end();
        let pc = if has_pc { fields.hex_address("a hex PC")? as u32 } else { 0 };
        if !fields.rest()?.is_empty() {
            self.long_writes += u64::from(kind == Kind::Store);
        }
        records.push(Record { gap, pc, ..Record::of_line(kind, address) });
        Ok(())
    }

    fn note_trial(&mut self, records: &[Record]) {
        self.writes += records.iter().filter(|record| record.kind == Kind::Store).count() as u64;
    }

    fn likelihood(&self) -> Likelihood {
        let is_foreign = self.writes > 0 && self.long_writes == self.writes;
        if is_foreign { Likelihood::Unlikely } else { Likelihood::Likely }
    }
}
