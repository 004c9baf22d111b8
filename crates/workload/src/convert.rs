//! Writes any workload as a native trace.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use cipherline_base::{Error, Progress, Result, bad_input};
use serde_json::{Value, json};

use crate::native::{self, ChunkReader, ChunkWriter, Encoder, Header, Image, Payload, Redactor};
use crate::source::drain;
use crate::{FORMAT_VERSION, Kind, Notes, Plan, Reading, Record, Workload};

/// Payload of all threads together, after which their chunks are written.
const ROUND: usize = 1 << 20;

/// What a written trace keeps beyond the needs of a simulation. Either may hold secrets.
#[derive(Debug, Clone, Copy, Default)]
pub struct Keep {
    /// Memory's values.
    pub values: bool,
    /// The traced program's arguments.
    pub arguments: bool,
}

/// Where a trace is written. The caller decides whether it takes its name.
#[derive(Debug)]
pub struct Output {
    /// Open for reading and writing.
    pub file: File,
    /// What errors call it.
    pub name: String,
    /// What its notes will say that it was made from, unless the source has such notes.
    pub origin: Option<BTreeMap<String, String>>,
}

impl Output {
    fn unwritten(&self, error: io::Error) -> Error {
        let failed = |error| Error::Failed(format!("cannot write {}: {error}", self.name));
        error.downcast().unwrap_or_else(failed)
    }
}

/// Writes a trace or a built-in program to an empty `output`, and says what it wrote.
pub fn convert(
    workload: &str,
    reading: &Reading,
    seed: u64,
    keep: Keep,
    output: &Output,
    progress: &Progress,
) -> Result<Value> {
    let plan = Plan::single(workload, reading)?;
    let start = |header: Header, notes: &Notes| {
        let lacks = |what, option| bad_input!("{workload} has no {what} for {option} to keep");
        if keep.values && !header.has_values {
            return Err(lacks("memory values", "--contents"));
        }
        if keep.arguments && notes.command.is_none() {
            return Err(lacks("arguments", "--keep-arguments"));
        }
        let redactor = Redactor::new(header, keep.values);
        let writer = ChunkWriter::new(&output.file, redactor.header());
        Ok(Sink { writer: writer.map_err(|error| output.unwritten(error))?, redactor, output })
    };
    let (mut writer, mut notes) = match plan.open_trace(progress)? {
        // Copying payloads is quick, and keeps the edges and wide stores that records do not show.
        Some(trace) if trace.format.name == native::FORMAT.name => {
            let mut chunks = ChunkReader::new(trace.input)?;
            let mut sink = start(chunks.header, &chunks.notes)?;
            while let Some(chunk) = chunks.next()? {
                progress.report("recording", None)?;
                let malformed = || chunks.malformed(chunk.number);
                sink.write(chunk.thread, chunk.instructions, Some(chunk.payload), malformed)?;
            }
            (sink.writer, chunks.notes)
        }
        trace => {
            let mut workload = trace.map_or_else(|| plan.open(seed, progress), |it| it.read())?;
            let header = Header::of(workload.description());
            let (mut sink, mut coder) = (start(header, &Notes::default())?, Coder::new(header));
            drain(workload.as_mut(), progress, |workload, thread, records| {
                records.iter().for_each(|record| coder.add(workload, thread, record));
                coder.write_beyond(ROUND, &mut sink)
            })?;
            coder.write_beyond(0, &mut sink)?;
            (sink.writer, Notes::of_warnings(workload.warnings()))
        }
    };
    if writer.threads == 0 {
        return Err(bad_input!("{workload}: no records"));
    }
    writer.finish().map_err(|error| output.unwritten(error))?;
    notes.origin = notes.origin.or_else(|| output.origin.clone());
    notes.command.take_if(|_| !keep.arguments);
    Ok(json!({
        "format_version": FORMAT_VERSION,
        "instructions": writer.counted_instructions(),
        "threads": writer.threads,
        "bytes": annotate(output, &notes, progress)?,
        "warnings": ([notes.warnings(), reading.unused()].concat()),
    }))
}

/// Gives its notes to a written trace that has none, and says how long it then is.
pub fn annotate(output: &Output, notes: &Notes, progress: &Progress) -> Result<u64> {
    let annotated = || {
        if *notes != Notes::default() {
            native::insert_notes(&output.file, notes, progress)?;
        }
        Ok(output.file.metadata()?.len())
    };
    annotated().map_err(|error| output.unwritten(error))
}

/// The one way into the file, so that no value gets there unasked.
struct Sink<'a> {
    redactor: Redactor,
    writer: ChunkWriter<&'a File>,
    output: &'a Output,
}

impl Sink<'_> {
    fn write(
        &mut self,
        thread: usize,
        instructions: u64,
        payload: Option<Payload>,
        malformed: impl FnOnce() -> Error,
    ) -> Result<()> {
        let bytes = payload.and_then(|it| self.redactor.rewrite(it)).ok_or_else(malformed)?;
        let written = self.writer.write(thread, instructions, &bytes);
        written.map_err(|error| self.output.unwritten(error))
    }
}

struct Coder {
    header: Header,
    encoders: Vec<Encoder>,
    /// Memory as a reader will have it, if there are values.
    image: Option<Image>,
    known_lines: rustc_hash::FxHashSet<u64>,
}

impl Coder {
    fn new(header: Header) -> Self {
        Self {
            header,
            encoders: (0..header.threads).map(|_| Encoder::new(header)).collect(),
            image: header.has_values.then(Image::default),
            known_lines: Default::default(),
        }
    }

    fn add(&mut self, workload: &dyn Workload, thread: usize, record: &Record) {
        let &Record { address, size, value, kind, .. } = record;
        if let Some(image) = self.image.as_mut().filter(|_| record.is_access()) {
            let (start, mut line) = (address & !63, [0; 64]);
            let is_new = self.known_lines.insert(start);
            if is_new {
                workload.contents(start, &mut line);
                image.write(start, &line);
            }
            // A program's memory is a batch ahead of its records, so a load has the last word.
            let differs = kind == Kind::Load && image.load(address, size) != value;
            image.store(address, size, value);
            if is_new || differs {
                image.read(start, &mut line);
                self.encoders[thread].line(start, &line);
            }
        }
        self.encoders[thread].record(record);
    }

    /// Ends every thread's chunk at once, so that none lies far behind another in the file.
    fn write_beyond(&mut self, length: usize, sink: &mut Sink) -> Result<()> {
        if self.encoders.iter().map(Encoder::length).sum::<usize>() > length {
            for (thread, encoder) in self.encoders.iter_mut().enumerate() {
                if encoder.length() > 0 {
                    let (instructions, bytes) = encoder.take();
                    let malformed = || Error::Failed("a record could not be coded".to_owned());
                    let payload = Payload::parse(bytes, self.header.has_marks);
                    sink.write(thread, instructions, payload, malformed)?;
                }
            }
        }
        Ok(())
    }
}
