//! Whether each line compresses, which is all that a simulation needs of memory's contents.

use cipherline_base::bdi;
use rustc_hash::FxHashMap;

use super::Image;
use super::codes::LINE_BYTES;

/// What a decoder does at each record that changes a line.
pub enum Marks {
    Absent,
    /// It follows the trace's marks. For each run of 64 lines, a bit for each that does not
    /// compress; one that was never written is zero, and does.
    Read(FxHashMap<u64, u64>),
    /// It derives them from the values.
    Made(Vec<u8>),
}

impl Marks {
    /// None if the trace's mark is missing or malformed.
    #[inline(always)]
    pub fn follow(&mut self, address: u64, image: &mut Image, stored: &mut &[u8]) -> Option<()> {
        match self {
            Self::Absent => {}
            Self::Read(raw_lines) => {
                let (run, bit) = place_of(address);
                let lines = raw_lines.entry(run).or_default();
                let mark = stored.split_off_first().filter(|&&mark| mark <= 1)?;
                *lines = *lines & !(1 << bit) | u64::from(1 - mark) << bit;
            }
            Self::Made(marks) => marks.push(bdi::compresses(image.line(address)?).into()),
        }
        Some(())
    }

    /// None if the trace has no marks.
    pub fn compresses(&self, address: u64) -> Option<bool> {
        let (Self::Read(raw_lines), (run, bit)) = (self, place_of(address)) else { return None };
        Some(raw_lines.get(&run).is_none_or(|lines| lines >> bit & 1 == 0))
    }
}

#[inline(always)]
fn place_of(address: u64) -> (u64, u64) {
    let line = address / LINE_BYTES as u64;
    (line / 64, line % 64)
}
