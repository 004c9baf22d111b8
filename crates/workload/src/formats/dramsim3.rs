//! DRAMsim3's and DRAMSim2's request traces: `hex_address operation clock`.
//!
//! DRAMsim3 takes any word that it does not know for a read, even `W`. Here `W` is a write, and
//! an unknown word is an error.

use super::clock::Clock;
use crate::trace::{Fault, Fields, Format, LineFormat, Reading};
use crate::{Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "dramsim3",
    about: "DRAMsim3's and DRAMSim2's request trace: hex_address READ|WRITE clock",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: Dramsim3::CODEC,
};

const OPERATIONS: &[(&str, Kind)] = &[
    ("READ", Kind::Load),
    ("WRITE", Kind::Writeback),
    ("R", Kind::Load),
    ("W", Kind::Writeback),
    ("IFETCH", Kind::Load),
    ("P_MEM_RD", Kind::Load),
    ("P_FETCH", Kind::Load),
    ("P_LOCK_RD", Kind::Load),
    // Despite its name, both simulators read.
    ("P_LOCK_WR", Kind::Load),
    ("P_MEM_WR", Kind::Writeback),
    ("BOFF", Kind::Writeback),
];

#[derive(Default)]
struct Dramsim3(Clock);

impl LineFormat for Dramsim3 {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let address = fields.hex_address("a hex address")?;
        let kind = fields.word(OPERATIONS, "an operation such as READ or WRITE")?;
        let clock = self.0.at(fields.decimal("a decimal clock")?, fields)?;
        records.push(Record { clock, ..Record::of_line(kind, address) });
        Ok(())
    }

    fn after_trial(self, reading: &Reading, description: &mut Description) -> Self {
        Self(Clock::of_dram(reading, description))
    }
}
