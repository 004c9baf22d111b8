//! What users' own Pin tools and scripts write: `R|W address`.

use super::accesses::READ_OR_WRITE;
use super::spelling::Spelling;
use crate::trace::{Fault, Fields, Format, LineFormat, Reading};
use crate::{Description, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "read-write",
    about: "a program's loads and stores, as Pin tools often write them: R|W address",
    pacing: Pacing::Accesses,
    filtered: false,
    physical: false,
    codec: ReadWrite::CODEC,
};

#[derive(Default)]
struct ReadWrite {
    spelling: Spelling,
}

impl LineFormat for ReadWrite {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let kind = fields.word(READ_OR_WRITE, "R or W")?;
        let address = self.spelling.address(fields, "an address")?;
        fields
            .refuse(",", "one address, not the DRAM coordinates of Ramulator 2's ReadWriteTrace")?;
        records.push(Record::of_line(kind, address));
        Ok(())
    }

    fn after_trial(self, reading: &Reading, _: &mut Description) -> Self {
        Self { spelling: self.spelling.usually_decimal(reading, None) }
    }
}
