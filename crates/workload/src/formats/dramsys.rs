//! DRAMSys's traces: `clock: [(bytes)] read|write address [0xdata]`.

use super::accesses::{A_SIZE, LARGEST_ACCESS, READ_OR_WRITE_REQUEST, push_request};
use super::clock::Clock;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat, Reading};
use crate::{Description, Pacing, Record};

pub const ABSOLUTE: Format = Format {
    name: "dramsys-stl",
    about: "DRAMSys's trace: clock: [(bytes)] read|write hex_address [data]",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: Stl::<false>::CODEC,
};

pub const RELATIVE: Format = Format {
    name: "dramsys-rstl",
    about: "the same with each clock counted from the end of the request before; chosen for *.rstl",
    codec: Stl::<true>::CODEC,
    ..ABSOLUTE
};

/// Only its name tells that a file's clocks are relative.
pub fn by_file_name(detected: &'static Format, file_name: &str) -> &'static Format {
    let is_relative = file_name.split('.').skip(1).any(|end| end.eq_ignore_ascii_case("rstl"));
    if detected.name == ABSOLUTE.name && is_relative { &RELATIVE } else { detected }
}

#[derive(Default)]
struct Stl<const IS_RELATIVE: bool> {
    clock: Clock,
    cycle: u64,
}

impl<const IS_RELATIVE: bool> LineFormat for Stl<IS_RELATIVE> {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let written = fields.decimal("a decimal clock")?;
        self.cycle = if IS_RELATIVE { self.cycle.saturating_add(written) } else { written };
        let clock = self.clock.at(self.cycle, fields)?;
        fields.mark(":", "a colon")?;
        let mut size = 1;
        if fields.skip("(") {
            size = fields.decimal_up_to(LARGEST_ACCESS, A_SIZE)?;
            fields.mark(")", "a closing bracket")?;
        }
        let kind = fields.word(READ_OR_WRITE_REQUEST, "read or write")?;
        let address = fields.hex_address("a hex address")?;
        if !fields.at_end() {
            fields.hex_data()?;
        }
        let first = records.len();
        push_request(records, kind, address, size, clock);
        if IS_RELATIVE && written > 0 {
            records[first].dependence = 1;
        }
        Ok(())
    }

    fn after_trial(self, reading: &Reading, description: &mut Description) -> Self {
        Self { clock: Clock::of_user(reading, description), cycle: 0 }
    }

    fn likelihood(&self) -> Likelihood {
        if IS_RELATIVE { Likelihood::Unlikely } else { Likelihood::Likely }
    }
}
