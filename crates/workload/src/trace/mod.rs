//! What all trace formats are built on: origins, wrappings, lines and fields.

mod archive;
mod compression;
mod digits;
mod fields;
mod folder;
mod format;
mod input;
mod origin;
mod reading;
mod spool;
mod text;
mod thread_files;
mod zip;

use std::io;

use cipherline_base::{Error, bad_input};
pub use fields::{Fault, Fields};
pub use format::{Codec, Decoder, Fit, Flaw, Format, Likelihood};
pub use input::{HEAD, Input};
pub use origin::{Origin, Position};
pub use reading::{
    AddressBase, DecimalMark, Gem5Version, Reading, Registers, TraceClock, TraceSettings,
};
pub use spool::Spool;
pub use text::{LineFormat, require_text};
pub use thread_files::ThreadFiles;

/// The number in up to eight little-endian bytes.
#[inline(always)]
pub fn integer(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// Words a failed read. The layers below wrap our own errors in [`io::Error`].
fn read_error(error: io::Error, place: impl std::fmt::Display) -> Error {
    let error = error.downcast::<Error>();
    error.unwrap_or_else(|error| bad_input!("cannot read it: {error}")).at(place)
}
