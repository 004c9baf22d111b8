//! Dinero's traces: `label address [anything]`, and extended, `letter address size [anything]`.

use cipherline_base::Warning;

use super::accesses::{LARGEST_ACCESS, Program, not_simulated};
use super::spelling::Spelling;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat, Reading};
use crate::{Description, Kind, Pacing, Record};

pub const TRADITIONAL: Format = Format {
    name: "dinero",
    about: "Dinero's din: 0|1|2 hex_address, for a read, a write or a fetch",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: Dinero::<false>::CODEC,
};

pub const EXTENDED: Format = Format {
    name: "dinero-extended",
    about: "Dinero's extended din: r|w|i hex_address hex_size",
    codec: Dinero::<true>::CODEC,
    ..TRADITIONAL
};

const LETTERS: &[(&str, u64)] = &[("r", 0), ("w", 1), ("i", 2), ("m", 3), ("c", 4), ("v", 5)];

#[derive(Default)]
struct Dinero<const IS_EXTENDED: bool> {
    program: Program,
    spelling: Spelling,
    others: u64,
    signs: RamulatorSigns,
}

/// A Ramulator trace with few bubbles parses as din too. These give it away.
#[derive(Default)]
struct RamulatorSigns {
    long_addresses: u64,
    /// Those that are the start of a line if read as decimal.
    aligned_as_decimal: u64,
    /// A write-back address or an operation, where din has a comment or a size.
    has_third_column: bool,
}

impl RamulatorSigns {
    fn note(&mut self, address: &[u8], rest: &[u8]) {
        let decimal = |text| str::from_utf8(text).ok()?.trim().parse::<u64>().ok();
        if let Some(address) = decimal(address).filter(|&address| address >= 1 << 16) {
            self.long_addresses += 1;
            self.aligned_as_decimal += u64::from(address % 64 == 0);
        }
        self.has_third_column |= decimal(rest).is_some_and(|number| number >= 1 << 12)
            || matches!(rest.trim_ascii(), b"R" | b"W" | b"r" | b"w" | b"-1");
    }

    fn are_clear(&self) -> bool {
        let all_aligned =
            self.long_addresses >= 8 && self.aligned_as_decimal == self.long_addresses;
        self.has_third_column || all_aligned || self.long_addresses >= 200
    }
}

impl<const IS_EXTENDED: bool> LineFormat for Dinero<IS_EXTENDED> {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let label = if IS_EXTENDED {
            fields.word(LETTERS, "r, w, i, m, c or v")?
        } else {
            fields.decimal_up_to(5, "a label from 0 to 5")?
        };
        let address = if IS_EXTENDED {
            self.spelling.address(fields, "a hex address")?
        } else {
            fields.hex_address("a hex address")?
        };
        let spelled = fields.latest();
        let (address, size) = if IS_EXTENDED {
            (address, fields.number(self.spelling.is_hex(), "a hex size")?)
        } else {
            (address & !3, 4)
        };
        if size > LARGEST_ACCESS && label < 3 {
            return Err(fields.fault("a hex size up to 10000"));
        }
        let rest = fields.rest()?;
        if !IS_EXTENDED && !self.spelling.has_letters {
            self.spelling.note(spelled);
            self.signs.note(spelled, rest);
        }
        match label {
            0 => self.program.access(Kind::Load, address, size, records),
            1 => self.program.access(Kind::Store, address, size, records),
            2 => self.program.fetch(address, records),
            _ => self.others += 1,
        }
        Ok(())
    }

    fn finish(&mut self, records: &mut Vec<Record>) {
        self.program.finish(records);
    }

    fn likelihood(&self) -> Likelihood {
        let is_ramulator = !self.spelling.has_letters && self.signs.are_clear();
        if is_ramulator { Likelihood::Unlikely } else { Likelihood::Likely }
    }

    fn after_trial(self, reading: &Reading, description: &mut Description) -> Self {
        let spelling = if IS_EXTENDED { self.spelling.usually_hex(reading) } else { self.spelling };
        Self { program: self.program.after_trial(description), spelling, ..Self::default() }
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(not_simulated(self.others, "miscellaneous, copy-back or invalidate entries"))
    }
}
