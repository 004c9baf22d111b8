//! One thread of DynamoRIO's drmemtrace, 64-bit: entries of a type, a size and an address.

use cipherline_base::{Result, Warning, bad_input};

use super::accesses::{Program, not_simulated};
use crate::trace::{Codec, Decoder, Fit, Format, Input, integer};
use crate::{BATCH, Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "drmemtrace",
    about: "one thread's file from DynamoRIO's drmemtrace, 64-bit",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: Codec { fit, open },
};

const ENTRY: usize = 12;
const BUNDLE: u64 = 17;
const FOOTER: u64 = 26;

fn fit(input: &Input) -> Fit {
    Fit::of_magic(matches!(input.head(), [25, 0, 0, 0, 0..64, 0, 0, 0, 0, 0, 0, 0, ..]))
}

fn open(input: Input, _: &mut Description) -> Result<Box<dyn Decoder>> {
    if fit(&input).sound == 0 {
        return Err(bad_input!("{}: it does not start with drmemtrace's header", input.place));
    }
    let thread = Thread { program: Program::with_fetches(), ..Thread::default() };
    Ok(Box::new(Drmemtrace { input, buffer: Vec::new(), count: 0, has_ended: false, thread }))
}

struct Drmemtrace {
    input: Input,
    buffer: Vec<u8>,
    count: u64,
    has_ended: bool,
    thread: Thread,
}

#[derive(Default)]
struct Thread {
    program: Program,
    hints: u64,
    last_type: u64,
}

impl Thread {
    /// False if the entry's type is unknown.
    #[inline]
    fn take(&mut self, entry: &[u8], records: &mut Vec<Record>) -> bool {
        let (size, address) = (integer(&entry[2..4]), integer(&entry[4..ENTRY]));
        self.last_type = integer(&entry[..2]);
        match self.last_type {
            0 => self.program.access(Kind::Load, address, size, records),
            1 => self.program.access(Kind::Store, address, size, records),
            10..=16 | 30 | 31 | 48 | 49 => self.program.fetch(address, records),
            // A bundle holds its instructions' lengths in place of an address.
            BUNDLE if size <= 8 => (0..size).for_each(|_| self.program.fetch(0, records)),
            2..=9 | 18 | 20 | 27 | 32..=46 => self.hints += 1,
            // Ends of flushes, threads, markers, further rounds of a `rep`, and encodings.
            19 | 21..=26 | 28 | 29 | 47 => {}
            _ => return false,
        }
        true
    }
}

impl Decoder for Drmemtrace {
    fn decode(&mut self, _thread: usize, records: &mut Vec<Record>) -> Result<()> {
        while records.is_empty() && !self.has_ended {
            self.input.read_up_to(BATCH * ENTRY, &mut self.buffer)?;
            for entry in self.buffer.chunks(ENTRY) {
                let cause = if entry.len() < ENTRY {
                    "cut short".to_owned()
                } else if self.thread.take(entry, records) {
                    self.count += 1;
                    continue;
                } else {
                    format!("an entry of unknown type {}", self.thread.last_type)
                };
                let (place, count) = (&self.input.place, self.count);
                return Err(bad_input!("{place}: {cause} after {count} sound drmemtrace entries"));
            }
            if self.buffer.is_empty() {
                self.has_ended = true;
                self.thread.program.finish(records);
            }
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        let cut = (self.has_ended && self.thread.last_type != FOOTER).then(|| Warning {
            code: "no-footer",
            message: format!("the trace ends without its footer, after {} entries", self.count),
        });
        not_simulated(self.thread.hints, "prefetches or flushes").into_iter().chain(cut).collect()
    }
}
