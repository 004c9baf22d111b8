//! Protected memory on real bytes, and the campaigns that test what each scheme guarantees. All of
//! it acts on a model inside this process.
//!
//! This is a reference model for research. It is not audited cryptography.

mod attacks;
mod basis;
mod conformance;
mod dram;
mod ecc;
mod entropy;
mod faults;
mod memory;
mod outcome;
mod rig;
mod target;
mod vectors;
mod weaknesses;

pub use attacks::attack;
pub use conformance::check_conformance;
pub use dram::{Dram, Snapshot, StoredLine};
pub use entropy::entropy_test;
pub use faults::faults;
pub use memory::{MemoryError, SecureMemory};
pub use target::Target;
pub use vectors::vectors;
pub use weaknesses::weaknesses;

use cipherline_engine::{LINE_BYTES, Mode};

/// The version of every document of this crate.
const FORMAT_VERSION: u32 = 1;

const EXACT: Mode = Mode { timed: false, exact: true };
const PAGE_BYTES: u64 = 4096;
const PAGE_LINES: u64 = PAGE_BYTES / LINE_BYTES as u64;

/// A line without its sideband.
type Contents = [u8; LINE_BYTES];
