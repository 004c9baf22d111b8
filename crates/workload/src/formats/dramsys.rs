//! DRAMSys's traces: `clock: [(bytes)] read|write address [0xdata]`.

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_CLOCK, push_request};
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Record};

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
    about: "the same with each clock counted from the line before; chosen for *.rstl",
    codec: Stl::<true>::CODEC,
    ..ABSOLUTE
};

const OPERATIONS: &[(&str, Kind)] = &[("read", Kind::Load), ("write", Kind::Writeback)];

/// Only its name tells that a file's clocks are relative.
pub fn by_file_name(detected: &'static Format, file_name: &str) -> &'static Format {
    let is_relative = file_name.split('.').skip(1).any(|end| end.eq_ignore_ascii_case("rstl"));
    if detected.name == ABSOLUTE.name && is_relative { &RELATIVE } else { detected }
}

#[derive(Default)]
struct Stl<const IS_RELATIVE: bool> {
    clock: u64,
}

impl<const IS_RELATIVE: bool> LineFormat for Stl<IS_RELATIVE> {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let start = if IS_RELATIVE { self.clock } else { 0 };
        self.clock = start + fields.decimal_up_to(LAST_CLOCK - start, "a clock up to 2^48")?;
        fields.mark(":", "a colon")?;
        let mut size = 1;
        if fields.skip("(") {
            size = fields.decimal_up_to(LARGEST_ACCESS, A_SIZE)?;
            fields.mark(")", "a closing bracket")?;
        }
        let kind = fields.word(OPERATIONS, "read or write")?;
        let address = fields.hex_address("a hex address")?;
        if !fields.at_end() {
            let data = fields.rest()?.split(|byte| b"#/".contains(byte)).next().unwrap_or(&[]);
            let is_data = |byte: &u8| byte.is_ascii_hexdigit() || b"xX".contains(byte);
            if !data.trim_ascii().iter().all(is_data) {
                return Err(fields.fault("hex data"));
            }
        }
        push_request(records, kind, address, size, self.clock);
        Ok(())
    }

    fn likelihood(&self) -> Likelihood {
        if IS_RELATIVE { Likelihood::Unlikely } else { Likelihood::Likely }
    }
}
