//! What users' own Pin tools and scripts write: `R|W address`.

use cipherline_base::Warning;

use super::accesses::READ_OR_WRITE;
use super::spelling::Spelling;
use crate::trace::{Fault, Fields, Format, LineFormat};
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
    /// Unknown during the trial.
    is_hex: Option<bool>,
    spelling: Spelling,
}

impl LineFormat for ReadWrite {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let kind = fields.word(READ_OR_WRITE, "R or W")?;
        let address = fields.number(self.is_hex.unwrap_or(true), "an address")?;
        self.spelling.note(fields.latest());
        fields
            .refuse(",", "one address, not the DRAM coordinates of Ramulator 2's ReadWriteTrace")?;
        records.push(Record::of_line(kind, address));
        Ok(())
    }

    fn after_trial(self, _: &mut Description) -> Self {
        Self { is_hex: Some(self.spelling.has_letters), ..self }
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(self.spelling.warning("decimal"))
    }
}
