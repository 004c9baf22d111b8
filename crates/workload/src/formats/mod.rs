//! The trace formats. A new one is a file here and a line in [`FORMATS`].

mod dramsim3;
mod ramulator_cpu;

use crate::trace::Format;

pub static FORMATS: &[Format] = &[ramulator_cpu::FORMAT, dramsim3::FORMAT];
