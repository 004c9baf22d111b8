//! Reading a trace: its origin, its wrappings, and the choice of a format.

mod archive;
mod compression;
mod detect;
mod digits;
mod fields;
mod input;
mod origin;
mod spool;
mod text;
mod zip;

use std::io;

use cipherline_base::{Error, Progress, Result, Warning, bad_input};
pub use detect::{Fit, Flaw, Likelihood};
pub use fields::{Fault, Fields};
pub use input::{HEAD, Input};
pub use origin::Origin;
pub use spool::Spool;
pub use text::LineFormat;

use self::origin::Position;
use crate::source::values_compress;
use crate::{Contents, Description, Notes, Pacing, Record, Workload};

/// A trace format.
#[derive(Debug)]
pub struct Format {
    pub name: &'static str,
    pub about: &'static str,
    pub pacing: Pacing,
    pub filtered: bool,
    pub physical: bool,
    pub codec: Codec,
}

/// How a format is recognised and read. [`LineFormat`] supplies this for text.
#[derive(Debug)]
pub struct Codec {
    pub fit: fn(head: &[u8]) -> Fit,
    /// May refine the description, which starts as the format's.
    pub open: fn(Input, &mut Description) -> Result<Box<dyn Decoder>>,
}

/// Turns a trace's bytes into records. The methods are those of [`Workload`].
pub trait Decoder {
    /// Appends a batch, or nothing at the end.
    fn decode(&mut self, thread: usize, records: &mut Vec<Record>) -> Result<()>;

    fn release(&mut self, waiting: u64, _is_running: bool) -> Result<u64> {
        Ok(waiting)
    }

    fn contents(&self, _address: u64, _bytes: &mut [u8]) -> bool {
        false
    }

    /// Only if the trace says so itself, apart from any values.
    fn compresses(&self, _address: u64) -> Option<bool> {
        None
    }

    fn warnings(&self) -> Vec<Warning>;
}

/// A trace whose wrappings are off and whose format is known.
pub struct Opened {
    pub input: Input,
    pub format: &'static Format,
    name: String,
    position: Position,
}

impl Opened {
    /// Opens a trace as `format`, or as the one that its content fits best.
    pub fn new(
        (origin, spool): (&Origin, Option<&Spool>),
        format: Option<&'static Format>,
        progress: &Progress,
    ) -> Result<Self> {
        let (bytes, position) = origin.open(spool, progress)?;
        let (input, name) = (Input::unwrap(bytes, origin.to_string())?, origin.file_name());
        let format = detect::choose_format(&input, &name, format)?;
        Ok(Self { input, format, name, position })
    }

    pub fn read(self) -> Result<Box<dyn Workload>> {
        let Self { input, format, name, position } = self;
        let mut description = Description {
            name,
            format: format.name,
            parameters: serde_json::Map::new(),
            threads: 1,
            pacing: format.pacing,
            filtered: format.filtered,
            physical: format.physical,
            has_dependences: false,
            contents: Contents::Unknown,
            notes: Notes::default(),
            footprint: None,
        };
        let decoder = (format.codec.open)(input, &mut description)?;
        Ok(Box::new(Trace { description, decoder, position }))
    }
}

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

struct Trace {
    description: Description,
    decoder: Box<dyn Decoder>,
    position: Position,
}

impl Workload for Trace {
    fn description(&self) -> &Description {
        &self.description
    }

    fn fill(&mut self, thread: usize, records: &mut Vec<Record>) -> Result<()> {
        records.clear();
        self.decoder.decode(thread, records)
    }

    fn release(&mut self, waiting: u64, is_running: bool) -> Result<u64> {
        self.decoder.release(waiting, is_running)
    }

    fn contents(&self, address: u64, bytes: &mut [u8]) -> bool {
        self.decoder.contents(address, bytes)
    }

    fn compresses(&self, address: u64) -> Option<bool> {
        self.decoder.compresses(address).or_else(|| values_compress(self, address))
    }

    fn fraction_done(&self) -> Option<f64> {
        self.position.fraction()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.decoder.warnings()
    }
}
