//! Ramulator's cache-filtered CPU traces: `bubbles read_address [writeback_address]`.

use super::accesses::bubbles;
use crate::trace::{Fault, Fields, Format, LineFormat};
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
struct RamulatorCpu;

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
}
