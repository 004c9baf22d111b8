//! Ramulator's cache-filtered CPU traces: `bubbles read_address [writeback_address]`.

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

/// Minutes of computing between two misses. More is an address in the wrong column.
const MOST_BUBBLES: u64 = 1 << 40;

#[derive(Default)]
struct RamulatorCpu;

impl LineFormat for RamulatorCpu {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let mut bubbles = fields.decimal("a decimal count of bubbles")?;
        if bubbles > MOST_BUBBLES {
            return Err(fields.fault("a count of bubbles up to 2^40"));
        }
        while bubbles > u32::MAX.into() {
            records.push(Record { gap: u32::MAX, ..Record::default() });
            bubbles -= u64::from(u32::MAX);
        }
        let address = fields.c_address("a read address (decimal, or hex after 0x)")?;
        records.push(Record { gap: bubbles as u32, ..Record::of_line(Kind::Load, address) });
        if !fields.at_end() {
            let address = fields.c_address("a write-back address (decimal, or hex after 0x)")?;
            records.push(Record::of_line(Kind::Writeback, address));
        }
        Ok(())
    }
}
