//! USIMM's traces: `bubbles R address pc` or `bubbles W address`. A write is an instruction too.

use super::accesses::{READ_OR_WRITE, bubbles};
use crate::trace::{Fault, Fields, Format, LineFormat};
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
struct Usimm;

impl LineFormat for Usimm {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let gap = bubbles(fields, records)?;
        let kind = fields.word(READ_OR_WRITE, "R or W")?;
        let address = fields.hex_address("a hex address")?;
        let has_pc = kind == Kind::Load && !fields.at_end();
        let pc = if has_pc { fields.hex_address("a hex PC")? as u32 } else { 0 };
        fields.rest()?;
        records.push(Record { gap, pc, ..Record::of_line(kind, address) });
        Ok(())
    }
}
