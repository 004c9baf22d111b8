//! The cells of a CSV line.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::Kind;

const MOST_COLUMNS: usize = 256;

/// The cells of one line.
pub struct Row {
    pub separator: u8,
    reader: Reader,
    text: Vec<u8>,
    ends: [usize; MOST_COLUMNS],
    pub count: usize,
}

impl Row {
    pub fn new(separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { separator, reader, text: Vec::new(), ends: [0; MOST_COLUMNS], count: 0 }
    }

    /// False if a quote is left open, or there are too many cells.
    pub fn split(&mut self, line: &[u8]) -> bool {
        self.text.resize(line.len() + 1, 0);
        self.reader.reset();
        let (_, _, length, count) = self.reader.read_record(line, &mut self.text, &mut self.ends);
        let (text, ends) = (&mut self.text[length..], &mut self.ends[count..]);
        let (outcome, _, _, last) = self.reader.read_record(b"\n", text, ends);
        self.count = count + last;
        outcome == ReadRecordResult::Record
    }

    pub fn cell(&self, index: usize) -> &str {
        if index >= self.count {
            return "";
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let text = str::from_utf8(&self.text[start..self.ends[index]]).unwrap_or("\u{fffd}");
        text.trim().trim_matches('"')
    }
}

pub fn kind_of(cell: &str, reads: &[&str], writes: &[&str]) -> Option<Kind> {
    let is_in = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_in(reads) { Some(Kind::Load) } else { is_in(writes).then_some(Kind::Writeback) }
}

pub fn parse_address(cell: &str, is_hex: bool) -> Option<u64> {
    let (is_negative, cell) = cell.strip_prefix('-').map_or((false, cell), |rest| (true, rest));
    let prefixed = cell.strip_prefix("0x").or_else(|| cell.strip_prefix("0X"));
    let base = if is_hex || prefixed.is_some() { 16 } else { 10 };
    let address = u64::from_str_radix(prefixed.unwrap_or(cell), base).ok()?;
    Some(if is_negative { address.wrapping_neg() } else { address })
}
