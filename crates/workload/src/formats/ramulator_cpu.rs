//! Ramulator's cache-filtered CPU traces: `bubbles read_address [writeback_address]`.

use super::accesses::bubbles;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
use crate::{Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "ramulator-cpu",
    about: "Ramulator's cache-filtered CPU trace: bubbles read_address [writeback_address]",
    pacing: Pacing::Instructions,
    filtered: true,
    physical: false,
    codec: RamulatorCpu::CODEC,
};

#[derive(Default)]
struct RamulatorCpu {
    lines: u64,
    /// Those that end in 0 or 1, as a table with a column of write flags does.
    flags: u64,
}

impl LineFormat for RamulatorCpu {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let gap = bubbles(fields, records)?;
        let address = fields.c_address("a read address (decimal, or hex after 0x)")?;
        records.push(Record { gap, ..Record::of_line(Kind::Load, address) });
        if !fields.at_end() {
            let address = fields.c_address("a write-back address (decimal, or hex after 0x)")?;
            records.push(Record::of_line(Kind::Writeback, address));
        }
        Ok(())
    }

    fn note_trial(&mut self, records: &[Record]) {
        if let Some(last) = records.last() {
            (self.lines, self.flags) = (self.lines + 1, self.flags + u64::from(last.address <= 1));
        }
    }

    fn likelihood(&self) -> Likelihood {
        let ends_in_flags = self.lines > 1 && self.flags == self.lines;
        if ends_in_flags { Likelihood::Unlikely } else { Likelihood::Likely }
    }
}
