//! Memory encryption and integrity schemes. Each is written once, and that code is both timed and
//! run on real bytes.
//!
//! This is a reference model for research. It is not audited cryptography.

mod bus;
mod bytes;
mod catalog;
mod choice;
mod claims;
pub mod conformance;
mod counters;
mod crypto;
mod cx;
mod engine;
mod layouts;
mod lines;
mod lived;
mod memory_shape;
mod metadata_cache;
mod pads;
mod per_space;
mod request;
mod scheme;
mod schemes;
pub mod settings;
#[cfg(test)]
mod testing;
mod throttle;
mod trees;
mod untrusted;

pub use bus::{TrafficCounts, Transfer};
pub use bytes::{Bytes, Node};
pub use catalog::{Blueprint, Catalog, Part};
pub use choice::{Choice, protects_nothing};
pub use claims::{Bounds, Broken, Weakness};
pub use counters::{CounterFormat, Formats, Preference, StartKind, StartSettings};
pub use crypto::{Aes, Block, Keys};
pub use cx::{Cause, CipherUse, Cx, Held, Moment, Path, PathStep, Value, Verified, Work};
pub use engine::{Engine, Mode};
pub use layouts::{Layout, NodeId, Placement};
pub use lived::Ageing;
pub use memory_shape::MemoryShape;
pub use pads::{Counter, Nonce, PadFunction, PadSource};
pub use request::{
    AddressSpace, LINE_BYTES, Line, MemoryRequest, Request, Response, SIDEBAND_BYTES, Soon, Span,
    Traffic,
};
pub use scheme::{BootImage, Fault, Profile, Release, Scheme, Stats, Threat, TreeLevel};
pub use schemes::{CompressionSettings, entropy};
pub use throttle::Verdict;
pub use untrusted::UntrustedMemory;

use scheme::{share, stats_of};
