//! Takes off a trace's wrappings, which are told by content: compression and archives.

use std::fs::File;
use std::io::{self, Cursor, Read};

use cipherline_base::{Error, Progress, Result, bad_input};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::archive::{TarMember, is_tar};
use super::compression::Compression;
use super::zip::{ZipMember, is_zip};
use super::{Origin, Position, Reading, Spool, read_error};

/// The bytes from which wrappings and formats are recognised.
pub const HEAD: usize = 1 << 18;
/// It grows up to this, to get past the comments at the start of a text.
const LONGEST_HEAD: usize = 16 << 20;
const MOST_WRAPPINGS: usize = 4;

/// A stream of bytes whose start can be looked at before it is read.
pub struct Input {
    /// What to call it in messages.
    pub place: String,
    pub reading: Reading,
    /// Whether there may be more than the head.
    pub(super) goes_on: bool,
    /// The head as text formats see it, decoded once for all their trials.
    pub(super) text_head: Vec<u8>,
    bytes: io::Chain<Cursor<Vec<u8>>, Box<dyn Read>>,
}

impl Input {
    /// Opens `origin` and takes off its wrappings. `position` then follows the reading.
    pub fn open(
        (origin, spool): (&Origin, Option<&Spool>),
        reading: &Reading,
        position: &Position,
        progress: &Progress,
    ) -> Result<Self> {
        let mut input = Self::new(origin.open(spool, position, progress)?, origin.to_string())?;
        for layer in 0..=MOST_WRAPPINGS {
            let (head, place) = (input.head(), input.place.clone());
            let inner: Box<dyn Read> = if let Some(compression) = Compression::of(head) {
                compression.undo(input).map_err(|error| read_error(error, &place))?
            } else if is_zip(head) {
                // A zip is read from its end, which only a file allows.
                let file = match origin {
                    Origin::File(path) if layer == 0 => File::open(path),
                    _ => input.copy_to_file(),
                };
                let member = file.and_then(|file| ZipMember::find(position.watch(file, progress)?));
                Box::new(member.map_err(|error| read_error(error, &place))?)
            } else if is_tar(head) {
                Box::new(TarMember::find(input).map_err(|error| read_error(error, &place))?)
            } else {
                input.reading = reading.clone();
                return input.require_payload().map_err(|error| error.at(place));
            };
            input = Self::new(inner, place)?;
        }
        Err(bad_input!("{}: wrapped more than {MOST_WRAPPINGS} layers deep", input.place))
    }

    pub fn head(&self) -> &[u8] {
        self.bytes.get_ref().0.get_ref()
    }

    /// The lines of the head as text, from the first that is neither blank nor a comment.
    pub fn first_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.text_head[preamble(&self.text_head)..].split(|byte| b"\r\n".contains(byte))
    }

    /// Replaces `buffer` with the next `count` bytes, or with all that are left.
    pub fn read_up_to(&mut self, count: usize, buffer: &mut Vec<u8>) -> Result<()> {
        buffer.clear();
        let outcome = self.bytes.by_ref().take(count as u64).read_to_end(buffer);
        outcome.map(drop).map_err(|error| read_error(error, &self.place))
    }

    fn new(mut bytes: Box<dyn Read>, place: String) -> Result<Self> {
        let (mut head, mut text_head, mut wanted) = (Vec::with_capacity(HEAD), Vec::new(), HEAD);
        loop {
            text_head.clear();
            let outcome = bytes.by_ref().take((wanted - head.len()) as u64).read_to_end(&mut head);
            let outcome = outcome.and_then(|_| decoded(&head[..]).read_to_end(&mut text_head));
            outcome.map_err(|error| read_error(error, &place))?;
            let goes_on = head.len() == wanted;
            if !goes_on || text_head.len() - preamble(&text_head) >= HEAD / 4 {
                let (reading, bytes) = (Reading::default(), Cursor::new(head).chain(bytes));
                return Ok(Self { place, reading, goes_on, text_head, bytes });
            }
            if wanted == LONGEST_HEAD {
                let limit = LONGEST_HEAD >> 20;
                return Err(bad_input!(
                    "{place}: it starts with {limit} MiB of comments or blank lines; remove them"
                ));
            }
            wanted *= 4;
        }
    }

    fn copy_to_file(mut self) -> io::Result<File> {
        let copy = tempfile::tempfile().and_then(|mut it| io::copy(&mut self, &mut it).and(Ok(it)));
        let failed = |error| bad_input!("cannot copy the zip to the temporary folder: {error}");
        copy.map_err(|error| io::Error::other(error.downcast::<Error>().unwrap_or_else(failed)))
    }

    fn require_payload(self) -> Result<Self> {
        let head = self.head();
        if head.is_empty() {
            return Err(bad_input!("the trace is empty"));
        }
        if head.starts_with(b"version https://git-lfs") {
            return Err(bad_input!("a Git LFS pointer, not the trace itself; run `git lfs pull`"));
        }
        Ok(self)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

/// The length of the blank lines and comments at the start.
fn preamble(text: &[u8]) -> usize {
    let mut start = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    while let Some(length) = memchr::memchr2(b'\n', b'\r', &text[start..])
        && let [] | [b'#', ..] | [b'/', b'/', ..] = text[start..start + length].trim_ascii_start()
    {
        start += length + 1;
    }
    start
}

/// Gives UTF-8 for UTF-16 with a byte-order mark, and any other bytes as they are.
pub(super) fn decoded<R: Read>(bytes: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes)
}
