//! Memory encryption and integrity schemes. Each is written once, and that code is both timed and
//! run on real bytes.
//!
//! This is a reference model for research. It is not audited cryptography.

mod bus;
mod bytes;
mod cx;
mod engine;
mod request;
mod scheme;
pub mod settings;
mod untrusted;

pub use bus::TrafficCounts;
pub use bytes::{Bytes, Node};
pub use cx::{CipherUse, Cx, Held, Moment, Value, Verified, Work};
pub use engine::{Engine, Mode, Plaintext};
pub use request::{
    AddressSpace, LINE_BYTES, Line, MemoryRequest, Request, Response, SIDEBAND_BYTES, Traffic,
};
pub use scheme::{BootImage, Fault, Profile, Release, Scheme, Stats, Threat, TreeLevel};
pub use untrusted::UntrustedMemory;
