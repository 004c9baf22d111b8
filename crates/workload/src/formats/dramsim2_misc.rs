//! DRAMSim2's `misc` traces, which have no clock: `hex_address read|write [data]`.

use super::accesses::READ_OR_WRITE_REQUEST;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "dramsim2-misc",
    about: "DRAMSim2's misc trace: hex_address read|write [data]",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: Misc::CODEC,
};

/// The digits of 2^48, the last clock.
const LONGEST_CLOCK: usize = 15;

#[derive(Default)]
struct Misc {
    has_data: bool,
    /// Whether a line shows that the third column is no clock.
    has_sure_data: bool,
    has_short_read: bool,
}

impl LineFormat for Misc {
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let address = fields.hex_address("a hex address")?;
        let kind = fields.word(READ_OR_WRITE_REQUEST, "read or write")?;
        if fields.at_end() {
            self.has_short_read |= kind == Kind::Load;
        } else {
            let data = fields.hex_data()?;
            let is_sure = data.len() > LONGEST_CLOCK || !data.iter().all(u8::is_ascii_digit);
            if kind == Kind::Load && data.len() < 32 {
                return Err(fields.fault("no more fields after a read"));
            }
            (self.has_data, self.has_sure_data) = (true, self.has_sure_data || is_sure);
        }
        records.push(Record::of_line(kind, address));
        Ok(())
    }

    /// Without data it reads as Ramulator's, and with a short number as DRAMsim3's.
    fn likelihood(&self) -> Likelihood {
        let is_shown = self.has_sure_data || self.has_data && self.has_short_read;
        if is_shown { Likelihood::Possible } else { Likelihood::Unlikely }
    }
}
