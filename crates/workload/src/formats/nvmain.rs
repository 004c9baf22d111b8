//! NVMain's traces: `cycle R|W hex_address data [old_data] thread`, after `NVMV1` if it has old data.

use super::clock::Clock;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat, Reading};
use crate::{Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "nvmain",
    about: "NVMain's trace: cycle R|W hex_address data [old_data] thread",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: Nvmain::CODEC,
};

#[derive(Default)]
struct Nvmain {
    clock: Clock,
    /// Whether it has a version line, or data too long for USIMM's PC.
    is_shown: bool,
}

impl LineFormat for Nvmain {
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        if !fields.at_digit() {
            fields.word(&[("NVMV0", ()), ("NVMV1", ())], "a decimal cycle")?;
            self.is_shown = true;
            fields.ignore_line();
            return Ok(());
        }
        let clock = self.clock.at(fields.decimal("a decimal cycle")?, fields)?;
        let kind = fields.word(&[("R", Kind::Load), ("W", Kind::Writeback)], "R or W")?;
        let address = fields.hex_address("a hex address")?;
        self.is_shown |= fields.hex_data()?.len() > 16;
        fields.hex_data().map_err(|_| fields.fault("old data or a thread"))?;
        if !fields.at_end() {
            fields.decimal("a thread")?;
        }
        records.push(Record { clock, ..Record::of_line(kind, address) });
        Ok(())
    }

    fn likelihood(&self) -> Likelihood {
        if self.is_shown { Likelihood::Certain } else { Likelihood::Unlikely }
    }

    fn after_trial(self, reading: &Reading, description: &mut Description) -> Self {
        Self { clock: Clock::of_user(reading, description), ..self }
    }
}
