//! Ramulator 1's memory traces: `hex_address [R|W]`.

use super::spelling::Spelling;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat, Reading};
use crate::{Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "ramulator-dram",
    about: "Ramulator 1's memory trace: hex_address [R|W]",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: RamulatorDram::CODEC,
};

const OPERATIONS: &[(&str, Kind)] = &[
    ("R", Kind::Load),
    ("W", Kind::Writeback),
    ("READ", Kind::Load),
    ("WRITE", Kind::Writeback),
    ("RD", Kind::Load),
    ("WR", Kind::Writeback),
];

#[derive(Default)]
struct RamulatorDram {
    spelling: Spelling,
    has_operations: bool,
}

impl LineFormat for RamulatorDram {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let address = self.spelling.address(fields, "a hex address")?;
        let mut kind = Kind::Load;
        if !fields.at_end() {
            kind = fields.word(OPERATIONS, "R or W")?;
            self.has_operations = true;
        }
        records.push(Record::of_line(kind, address));
        Ok(())
    }

    /// Any column of numbers would parse.
    fn likelihood(&self) -> Likelihood {
        let is_marked = self.has_operations || self.spelling.has_prefix;
        if is_marked { Likelihood::Likely } else { Likelihood::Unlikely }
    }

    fn after_trial(self, reading: &Reading, _: &mut Description) -> Self {
        Self { spelling: self.spelling.usually_hex(reading), ..self }
    }
}
