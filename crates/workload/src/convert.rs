//! Writes any workload as a native trace.

use std::fs::File;
use std::io;
use std::path::Path;

use cipherline_base::{Error, Progress, Result, bad_input};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::native::{self, ChunkReader, ChunkWriter, Encoder, Header, Image};
use crate::source::drain;
use crate::{FORMAT_VERSION, Kind, Plan, Record, Workload};

/// Payload of all threads together, after which their chunks are written.
const ROUND: usize = 1 << 20;

/// Writes a trace or a built-in program to `output`, whole or not at all, and says what it wrote.
pub fn convert(
    workload: &str,
    format: Option<&str>,
    seed: u64,
    output: &Path,
    progress: &Progress,
) -> Result<Value> {
    let plan = Plan::single(workload, format)?;
    let file = file_beside(output)?;
    let unwritten = |error| Error::Failed(format!("cannot write {}: {error}", output.display()));
    let start = |header| ChunkWriter::new(file.as_file(), header).map_err(unwritten);
    let (mut writer, warnings) = match plan.open_trace(progress)? {
        // Copying payloads is quick, and keeps the edges and wide stores that records do not show.
        Some(trace) if trace.format.name == native::FORMAT.name => {
            let mut chunks = ChunkReader::new(trace.input)?;
            let mut writer = start(chunks.header)?;
            while let Some(chunk) = chunks.next()? {
                progress.report("recording", None)?;
                let (thread, instructions) = (chunk.thread, chunk.instructions);
                let payload = chunk.into_payload();
                let payload = payload.ok_or_else(|| bad_input!("{}: damaged", chunks.place()))?;
                writer.write(thread, instructions, &payload).map_err(unwritten)?;
            }
            (writer, Vec::new())
        }
        trace => {
            let mut workload = trace.map_or_else(|| plan.open(seed, progress), |it| it.read())?;
            let header = Header::of(workload.description());
            let (mut writer, mut coder) = (start(header)?, Coder::new(header));
            drain(workload.as_mut(), progress, |workload, thread, records| {
                records.iter().for_each(|record| coder.add(workload, thread, record));
                coder.write_beyond(ROUND, &mut writer).map_err(unwritten)
            })?;
            coder.write_beyond(0, &mut writer).map_err(unwritten)?;
            (writer, workload.warnings())
        }
    };
    if writer.threads == 0 {
        return Err(bad_input!("{workload}: no records"));
    }
    let bytes = writer.finish().map_err(unwritten)?;
    let summary = json!({
        "format_version": FORMAT_VERSION,
        "instructions": writer.counted_instructions(),
        "threads": writer.threads,
        "bytes": bytes,
        "warnings": warnings,
    });
    file.persist(output).map_err(|error| unwritten(error.error))?;
    Ok(summary)
}

fn file_beside(output: &Path) -> Result<NamedTempFile> {
    let place = output.display();
    let is_named = output.file_name().is_some_and(|name| name != "-");
    if !is_named || output.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(bad_input!("{place}: the output must be a regular file"));
    }
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Opened by hand so that it gets a new file's usual permissions, not a temporary one's.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), create);
    file.map_err(|error| bad_input!("cannot write {place}: {}", error.kind()))
}

struct Coder {
    encoders: Vec<Encoder>,
    /// Memory as a reader will have it, if there are contents.
    image: Option<Image>,
    known_lines: rustc_hash::FxHashSet<u64>,
}

impl Coder {
    fn new(header: Header) -> Self {
        Self {
            encoders: (0..header.threads).map(|_| Encoder::new(header)).collect(),
            image: header.has_contents.then(Image::default),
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
    fn write_beyond(&mut self, length: usize, writer: &mut ChunkWriter<&File>) -> io::Result<()> {
        if self.encoders.iter().map(Encoder::length).sum::<usize>() > length {
            for (thread, encoder) in self.encoders.iter_mut().enumerate() {
                if encoder.length() > 0 {
                    let (instructions, payload) = encoder.take();
                    writer.write(thread, instructions, &payload)?;
                }
            }
        }
        Ok(())
    }
}
