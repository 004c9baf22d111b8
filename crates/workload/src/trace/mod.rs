//! Reading a trace: its origin, its wrappings, and the choice of a format.

mod archive;
mod digits;
mod fields;
mod input;
mod origin;
mod text;

use std::io;

use cipherline_base::{Error, Progress, Result, Warning, bad_input};
pub use fields::{Fault, Fields};
pub use origin::Origin;
pub use text::LineFormat;

use self::input::Input;
use self::origin::Position;
use crate::formats::FORMATS;
use crate::{Description, Pacing, Record, Workload};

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
    pub open: fn(Input) -> Box<dyn Decoder>,
}

/// How well the start of a file fits a format.
#[derive(Debug, Default)]
pub struct Fit {
    pub sound_records: usize,
    /// The line number and the cause.
    pub first_fault: Option<(u64, String)>,
}

/// Turns a trace's bytes into records.
pub trait Decoder {
    /// Appends a batch, or nothing at the end.
    fn decode(&mut self, records: &mut Vec<Record>) -> Result<()>;

    fn warnings(&self) -> Vec<Warning>;
}

/// Opens a trace as `format`, or as the one that its content fits best.
pub fn open(
    origin: &Origin,
    format: Option<&'static Format>,
    progress: &Progress,
) -> Result<Box<dyn Workload>> {
    let (bytes, position) = origin.open(progress)?;
    let input = Input::unwrap(bytes, origin.to_string())?;
    let format = choose_format(&input, format)?;
    let description = Description {
        name: origin.file_name(),
        format: format.name,
        parameters: serde_json::Map::new(),
        threads: 1,
        pacing: format.pacing,
        filtered: format.filtered,
        physical: format.physical,
        has_dependences: false,
        has_contents: false,
        footprint: None,
    };
    Ok(Box::new(Trace { description, decoder: (format.codec.open)(input), position }))
}

fn choose_format(input: &Input, forced: Option<&'static Format>) -> Result<&'static Format> {
    let place = &input.place;
    let fit = |format: &Format| (format.codec.fit)(input.head());
    let fits: Vec<_> = FORMATS.iter().map(|format| (format, fit(format))).collect();
    let most = fits.iter().map(|(_, fit)| fit.sound_records).max().unwrap_or(0);
    if most == 0 {
        text::require_text(input.head()).map_err(|error| error.at(place))?;
    }
    let best: Vec<_> = fits.iter().filter(|(_, fit)| fit.sound_records == most).collect();
    let names = best.iter().map(|(format, _)| format.name).collect::<Vec<_>>().join(" or ");
    if let Some(format) = forced {
        return match fit(format) {
            Fit { sound_records, first_fault: Some((line, cause)) } if sound_records < most => Err(
                bad_input!("{place}:{line}: {cause}; it looks like {names}, not {}", format.name),
            ),
            _ => Ok(format),
        };
    }
    if most == 0 {
        let mut faults = Vec::new();
        for (format, fit) in &fits {
            faults.extend(fit.first_fault.iter().map(|(line, cause)| (format.name, line, cause)));
        }
        let Some(&(_, line, _)) = faults.first() else {
            return Err(bad_input!("{place}: no records, only comments, titles or blank lines"));
        };
        let causes: String =
            faults.iter().map(|(name, _, cause)| format!("\n  as {name}: {cause}")).collect();
        return Err(bad_input!("{place}:{line}: not in any known trace format{causes}"));
    }
    match best[..] {
        [&(format, _)] => Ok(format),
        _ => Err(bad_input!("{place}: this could be {names}; choose one with --format")),
    }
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

    fn fill(&mut self, _thread: usize, records: &mut Vec<Record>) -> Result<()> {
        records.clear();
        self.decoder.decode(records)
    }

    fn fraction_done(&self) -> Option<f64> {
        self.position.fraction()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.decoder.warnings()
    }
}
