//! What a trace format supplies: a test of a file's start, and a decoder.

use cipherline_base::{Result, Warning};

use super::Input;
use crate::{Description, Pacing, Record};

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

/// How a format is recognised and read. `LineFormat` supplies this for text.
#[derive(Debug)]
pub struct Codec {
    pub fit: fn(&Input) -> Fit,
    /// May refine the description, which starts as the format's.
    pub open: fn(Input, &mut Description) -> Result<Box<dyn Decoder>>,
}

/// Turns a trace's bytes into records. The methods are those of [`crate::Workload`].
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

    fn repeated_instructions(&self) -> u64 {
        0
    }

    fn warnings(&self) -> Vec<Warning>;
}

/// How well the start of a file fits a format.
#[derive(Debug, Default)]
pub struct Fit {
    /// Lines that parse or, for a binary format, bytes.
    pub sound: usize,
    pub likelihood: Likelihood,
    /// Whether it parses only because the format tolerates what it does not explain.
    pub is_loose: bool,
    pub first_flaw: Option<Flaw>,
}

/// Decides between formats in which a file parses equally well.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// Never chosen without `--format`.
    Unlikely,
    /// Chosen only if nothing else fits.
    Possible,
    #[default]
    Likely,
    /// The file names its own columns.
    Certain,
}

/// A line that does not parse.
#[derive(Debug)]
pub struct Flaw {
    pub line: u64,
    pub offset: usize,
    pub cause: String,
}

impl Fit {
    /// The fit of a binary format that is known by its first bytes.
    pub fn of_magic(matches: bool) -> Self {
        Self { sound: if matches { usize::MAX } else { 0 }, ..Self::default() }
    }
}
