//! The trace formats. A new one is a file here and a line in [`FORMATS`].

pub mod accesses;
mod champsim;
mod csv;
mod csv_cells;
mod dependences;
mod dinero;
mod dramsim3;
pub mod dramsys;
mod drmemtrace;
mod gem5;
mod lackey;
mod pinatrace;
mod ramulator2;
mod ramulator_cpu;
mod ramulator_dram;
mod ramulator_raw;
mod read_write;
mod spelling;
mod usimm;

use crate::trace::Format;

pub static FORMATS: &[Format] = &[
    crate::native::FORMAT,
    ramulator_cpu::FORMAT,
    ramulator_raw::FORMAT,
    ramulator_dram::FORMAT,
    ramulator2::SIMPLE_O3,
    ramulator2::LOAD_STORE,
    usimm::FORMAT,
    dramsim3::FORMAT,
    dramsys::ABSOLUTE,
    dramsys::RELATIVE,
    champsim::STANDARD,
    champsim::CLOUDSUITE,
    gem5::PACKETS,
    gem5::TEXT,
    drmemtrace::FORMAT,
    lackey::FORMAT,
    dinero::TRADITIONAL,
    dinero::EXTENDED,
    pinatrace::FORMAT,
    read_write::FORMAT,
    csv::FORMAT,
];
