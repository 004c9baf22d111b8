//! The open workbench for secure memory. This crate is the supported Rust interface; the crates
//! behind it are its implementation.
//!
//! ```
//! use cipherline::{Catalog, Progress, Spec};
//!
//! let spec = Spec::new("sgx1", "default").with("run.warmup", 0).with("run.instructions", "10K");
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
pub use cipherline_sim::{Spec, explain, list, run, show};

/// What a new counter format or pad source is written with. `docs/tutorial.md` shows one.
pub mod parts {
    pub use cipherline_base::settings::Section;
    pub use cipherline_base::{Picos, Warning, choice, section};
    pub use cipherline_engine::{
        Aes, Blueprint, Bytes, Counter, CounterFormat, Cx, Formats, Keys, Line, Moment, Node,
        Nonce, PadFunction, PadSource, Part, Preference, Profile, Stats, Threat, Value, Weakness,
        Work,
    };
}

/// The checks that every scheme must pass.
pub mod conformance {
    pub use cipherline_engine::conformance::{Violation, check};
}
