//! Untrusted memory in an exact run: all that the adversary can see and change.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::Address;
use rustc_hash::FxHashMap;

use crate::{BootImage, Bytes, LINE_BYTES, Line, Span};

/// Stored lines of data and metadata with their sidebands. A clone is a snapshot.
#[derive(Clone)]
pub struct UntrustedMemory {
    written: FxHashMap<Line, Bytes>,
    boot: Rc<dyn BootImage>,
}

impl UntrustedMemory {
    pub(crate) fn new(boot: Box<dyn BootImage>) -> Self {
        Self { written: FxHashMap::default(), boot: boot.into() }
    }

    /// What `line` holds.
    pub fn read(&self, line: Line) -> Bytes {
        self.written.get(&line).copied().unwrap_or_else(|| self.boot.line(line))
    }

    /// Up to 128 bytes, without any sideband.
    pub fn read_span(&self, span: Span) -> Bytes {
        let mut bytes = Bytes::ZERO;
        for (line, within, part) in pieces(span) {
            bytes[part].copy_from_slice(&self.read(line)[within]);
        }
        bytes
    }

    /// Replaces the bytes from `address`, and leaves sidebands alone.
    pub fn write_span(&mut self, address: Address, bytes: &[u8]) {
        for (line, within, part) in pieces(Span { address, bytes: bytes.len() }) {
            self.written.entry(line).or_insert_with(|| self.boot.line(line))[within]
                .copy_from_slice(&bytes[part]);
        }
    }

    /// Replaces what `line` holds.
    pub fn write(&mut self, line: Line, bytes: Bytes) {
        self.written.insert(line, bytes);
    }
}

/// Each line that a span touches, with the range within that line and within the span.
fn pieces(
    Span { address, bytes }: Span,
) -> impl Iterator<Item = (Line, Range<usize>, Range<usize>)> {
    let (first, skipped) = (Line::containing(address), address.0 as usize % LINE_BYTES);
    (0..(skipped + bytes).div_ceil(LINE_BYTES)).map(move |index| {
        let base = index * LINE_BYTES;
        let (from, to) = (skipped.max(base), (skipped + bytes).min(base + LINE_BYTES));
        (Line(first.0 + index as u64), from - base..to - base, from - skipped..to - skipped)
    })
}
