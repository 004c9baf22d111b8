//! The open workbench for secure memory. This crate is the supported Rust interface; the crates
//! behind it are its implementation.
//!
//! ```
//! use cipherline::{Catalog, Progress, Spec};
//!
//! let spec = Spec::new("sgx1", "default").with("run.instructions", "10K");
//! let result = cipherline::run(&Catalog::default(), &spec, "gups:size=8MiB", &Progress::default())?;
//! assert_eq!(result["instructions"], 10_000);
//! # Ok::<(), cipherline::Error>(())
//! ```

pub use cipherline_assurance::{
    Dram, MemoryError, SecureMemory, Snapshot, StoredLine, Target, attack, entropy_test, faults,
    vectors, weaknesses,
};
pub use cipherline_base::{Error, Progress, Result, Size};
pub use cipherline_engine::{Catalog, Fault, Traffic, Transfer};
pub use cipherline_sim::{Spec, list, run, show};
