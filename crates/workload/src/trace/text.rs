//! What all text formats share: lines, comments, titles, and errors that name the line.

use std::io::Read;

use cipherline_base::{Result, Warning, bad_input};
use encoding_rs_io::DecodeReaderBytes;

use super::fields::{Fault, Fields};
use super::input::{Input, decoded};
use super::{Codec, Decoder, Fit, Flaw, Likelihood, Reading, read_error};
use crate::{BATCH, Description, Record};

/// The size of the buffer, and so the limit on a line.
const LONGEST_LINE: usize = 1 << 16;
const MOST_TITLES: usize = 8;
const FAULTS_TO_GIVE_UP: usize = 32;
const HOLDS_NUL: &str = "holds a NUL byte; if the file is text, save it as UTF-8";

/// A format with one entry to a line.
pub trait LineFormat: Default + 'static {
    const CODEC: Codec = Codec { fit: fit::<Self>, open: open::<Self> };

    /// Whether [`LineFormat::parse`] gets lines that look like comments too.
    const SEES_COMMENTS: bool = false;

    /// Reads the fields of a line that is neither blank nor a comment, and appends its records.
    fn parse(
        &mut self,
        fields: &mut Fields,
        records: &mut Vec<Record>,
    ) -> std::result::Result<(), Fault>;

    /// Whether a header has been read, after which no line is a title.
    fn has_begun(&self) -> bool {
        false
    }

    /// Appends what is left after the last line.
    fn finish(&mut self, _records: &mut Vec<Record>) {}

    /// Sees the records of each line of the trial, for evidence that would slow the reading.
    fn note_trial(&mut self, _records: &[Record]) {}

    /// How likely it is that the lines parsed so far were meant in this format.
    fn likelihood(&self) -> Likelihood {
        Likelihood::Likely
    }

    /// Given a trial on the start of the file, the state in which to read it.
    fn after_trial(self, _reading: &Reading, _description: &mut Description) -> Self {
        Self::default()
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

/// Refuses the start of a file that cannot be lines of text.
pub fn require_text(Input { text_head, .. }: &Input) -> Result<()> {
    let is_binary = |byte: &&u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
    let start = &text_head[..text_head.len().min(4096)];
    if start.iter().filter(is_binary).count() * 50 > start.len() {
        let line = start.split(|&byte| byte == b'\n').position(|line| line.contains(&0));
        let nul = line.map(|at| format!(": line {} {HOLDS_NUL}", at + 1)).unwrap_or_default();
        return Err(bad_input!("binary data, not a trace in any known format{nul}"));
    }
    Ok(())
}

fn fit<F: LineFormat>(input: &Input) -> Fit {
    trial::<F>(input).0
}

fn trial<F: LineFormat>(input: &Input) -> (Fit, F) {
    let text = &input.text_head;
    let whole = whole_lines(text).filter(|_| input.goes_on).unwrap_or(text.len());
    let (mut doubts, mut records, mut fit) = (Vec::new(), Vec::new(), Fit::default());
    let mut fields = Fields::new(&text[..whole], &mut doubts);
    let mut parser = Parser::<F>::default();
    let mut faults = 0;
    while faults < FAULTS_TO_GIVE_UP && fields.start_line() {
        records.clear();
        if let Err((offset, cause)) = parser.parse_line(&mut fields, &mut records) {
            faults += 1;
            fit.first_flaw.get_or_insert(Flaw { line: parser.line, offset, cause });
        }
        parser.format.note_trial(&records);
    }
    fit.is_loose = fields.loose_lines >= parser.entries;
    (fit.sound, fit.likelihood) = (parser.entries as usize, parser.format.likelihood());
    (fit, parser.format)
}

fn open<F: LineFormat>(input: Input, description: &mut Description) -> Result<Box<dyn Decoder>> {
    let format = trial::<F>(&input).1.after_trial(&input.reading, description);
    Ok(Box::new(TextDecoder {
        place: input.place.clone(),
        text: decoded(input),
        parser: Parser { format, ..Parser::default() },
        buffer: Vec::with_capacity(LONGEST_LINE),
        parsed: 0,
        whole: 0,
        doubts: Vec::new(),
    }))
}

/// The length of the complete lines in `text`. A final CR may be half of a CR LF.
fn whole_lines(text: &[u8]) -> Option<usize> {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map(|at| at + 1)
}

fn too_long() -> String {
    format!("the line is longer than {} KiB", LONGEST_LINE >> 10)
}

/// Whether what looks like a comment is a row whose first cell a spreadsheet could not compute.
#[cold]
fn starts_with_error(line: &[u8]) -> bool {
    let errors = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
    errors.iter().any(|error| line.starts_with(error.as_bytes()))
}

/// Whether a line that does not parse is words, rather than a record gone wrong.
fn is_title(line: &[u8]) -> bool {
    let is_number = |field: &&[u8]| {
        let digits = field.strip_prefix(b"-").unwrap_or(field);
        let is_hex = digits.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'.');
        digits.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"0x"))
            || is_hex
                && (digits.len() >= 8 && !digits.contains(&b'.')
                    || digits.iter().any(u8::is_ascii_digit))
    };
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b",;\"".contains(byte);
    let fields: Vec<_> = line.split(is_separator).filter(|field| !field.is_empty()).collect();
    let numbers = fields.iter().copied().filter(is_number).count();
    !line.first().is_some_and(u8::is_ascii_digit)
        && (numbers == 0 || fields.len() > 3 && 2 * numbers < fields.len())
}

#[derive(Default)]
struct Parser<F> {
    format: F,
    line: u64,
    entries: u64,
    titles: Vec<String>,
}

impl<F: LineFormat> Parser<F> {
    #[inline(always)]
    fn parse_line(
        &mut self,
        fields: &mut Fields,
        records: &mut Vec<Record>,
    ) -> std::result::Result<(), (usize, String)> {
        self.line += 1;
        let mut outcome = Ok(());
        if F::SEES_COMMENTS
            || !fields.at_end()
            || starts_with_error(fields.line_from(fields.offset()))
        {
            let (start, before) = (fields.offset(), records.len());
            match self.format.parse(fields, records).and_then(|()| fields.require_end()) {
                Ok(()) => self.entries += u64::from(!fields.is_ignored),
                Err(fault) => {
                    records.truncate(before);
                    outcome = self
                        .excuse(fields.line_from(start), fault, fields.explain(fault))
                        .map_err(|cause| (fault.offset(), cause));
                }
            }
        }
        fields.leave_line();
        outcome
    }

    /// Lets a faulty line pass if it is a title.
    #[cold]
    fn excuse(
        &mut self,
        line: &[u8],
        fault: Fault,
        cause: String,
    ) -> std::result::Result<(), String> {
        if line.contains(&0) {
            return Err(format!("the line {HOLDS_NUL}"));
        }
        if line.len() >= LONGEST_LINE {
            return Err(too_long());
        }
        if self.entries > 0
            || fault.is_unsettled
            || self.format.has_begun()
            || self.titles.len() == MOST_TITLES
            || !is_title(line)
        {
            return Err(cause);
        }
        // It is not quoted, since a tool's title may hold a command line or a path.
        self.titles.push(format!("line {} was skipped as a title", self.line));
        Ok(())
    }
}

struct TextDecoder<F> {
    place: String,
    text: DecodeReaderBytes<Input, Vec<u8>>,
    parser: Parser<F>,
    buffer: Vec<u8>,
    /// The complete lines still to be parsed are `buffer[parsed..whole]`.
    parsed: usize,
    whole: usize,
    doubts: Vec<Warning>,
}

impl<F: LineFormat> TextDecoder<F> {
    /// Reads more lines. False at the end.
    fn refill(&mut self) -> Result<bool> {
        self.buffer.drain(..self.whole);
        let room = LONGEST_LINE - self.buffer.len();
        if let Err(error) = self.text.by_ref().take(room as u64).read_to_end(&mut self.buffer) {
            let place = format!("{}, after line {}", self.place, self.parser.line);
            return Err(read_error(error, place));
        }
        self.parsed = 0;
        self.whole = self.buffer.len();
        if self.whole == LONGEST_LINE {
            self.whole = whole_lines(&self.buffer).ok_or_else(|| {
                bad_input!("{}:{}: {}", self.place, self.parser.line + 1, too_long())
            })?;
        }
        Ok(self.whole > 0)
    }
}

impl<F: LineFormat> Decoder for TextDecoder<F> {
    fn decode(&mut self, _thread: usize, records: &mut Vec<Record>) -> Result<()> {
        while records.len() < BATCH && (self.parsed < self.whole || self.refill()?) {
            let mut fields = Fields::new(&self.buffer[self.parsed..self.whole], &mut self.doubts);
            while records.len() < BATCH && fields.start_line() {
                if let Err((_, cause)) = self.parser.parse_line(&mut fields, records) {
                    return Err(bad_input!("{}:{}: {cause}", self.place, self.parser.line));
                }
            }
            self.parsed += fields.offset();
        }
        if records.is_empty() {
            self.parser.format.finish(records);
        }
        if self.parser.entries == 0 {
            let place = &self.place;
            return Err(bad_input!("{place}: no records, only comments, titles or blank lines"));
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        let title = |message: &String| Warning { code: "title-skipped", message: message.clone() };
        let titles = self.parser.titles.iter().map(title);
        titles.chain(self.doubts.iter().cloned()).chain(self.parser.format.warnings()).collect()
    }
}
