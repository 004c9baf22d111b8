//! Ramulator 1's CPU traces for its cache model: `bubbles address [R|W]`.

use super::accesses::{READ_OR_WRITE, bubbles};
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "ramulator-raw",
    about: "Ramulator 1's unfiltered CPU trace: bubbles address [R|W]",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: RamulatorRaw::CODEC,
};

#[derive(Default)]
struct RamulatorRaw {
    has_operations: bool,
}

impl LineFormat for RamulatorRaw {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let gap = bubbles(fields, records)?;
        let address = fields.c_address("an address (decimal, or hex after 0x)")?;
        let mut kind = Kind::Load;
        if !fields.at_end() {
            kind = fields.word(READ_OR_WRITE, "R or W")?;
            self.has_operations = true;
        }
        records.push(Record { gap, ..Record::of_line(kind, address) });
        Ok(())
    }

    fn likelihood(&self) -> Likelihood {
        if self.has_operations { Likelihood::Likely } else { Likelihood::Unlikely }
    }
}
