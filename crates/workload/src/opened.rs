//! A trace as a workload.

use cipherline_base::{Progress, Result, Warning};

use crate::detect::choose_format;
use crate::source::values_compress;
use crate::trace::{Decoder, Format, Input, Origin, Position, Spool};
use crate::{Contents, Description, Notes, Record, Workload};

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
        source @ (origin, _): (&Origin, Option<&Spool>),
        format: Option<&'static Format>,
        progress: &Progress,
    ) -> Result<Self> {
        let position = Position::default();
        let (input, name) = (Input::open(source, &position, progress)?, origin.file_name());
        let format = choose_format(&input, &name, format)?;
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
