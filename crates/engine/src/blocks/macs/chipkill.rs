//! Synergy's chip correction (Saileshwar et al., HPCA 2018): the MAC detects, and parity repairs.
//!
//! Chip `i` holds word `i` of a line. The ninth chip holds the MAC and the tenth, if any, parity.

use super::PARITY_WORD;
use crate::{Bytes, LINE_BYTES};

/// How many lines [`trials`] gives, each of which is a forger's chance to pass the MAC.
pub(crate) const TRIALS: u32 = PARITY_WORD as u32 + 1;

/// The XOR of the eight data words and the MAC.
#[inline]
pub(crate) fn parity(stored: &Bytes) -> u64 {
    (0..PARITY_WORD).fold(0, |parity, chip| parity ^ stored.word(chip))
}

/// What the line would be if each chip in turn had failed. The last trial blames the parity.
pub(crate) fn trials(stored: &Bytes, stored_parity: u64) -> impl Iterator<Item = Bytes> {
    let syndrome = parity(stored) ^ stored_parity;
    let rebuilt = move |chip| stored.with_word(chip, stored.word(chip) ^ syndrome);
    (0..PARITY_WORD).map(rebuilt).chain([*stored])
}

/// The one result that all `matches` agree on.
pub(crate) fn unique<T: PartialEq>(mut matches: impl Iterator<Item = T>) -> Option<T> {
    let first = matches.next()?;
    matches.all(|other| other == first).then_some(first)
}

/// The Shannon entropy of a line's bytes: at most 6 bits, when all 64 differ. It can tell which
/// of two repairs decrypts to real data.
pub fn entropy(line: &[u8; LINE_BYTES]) -> f64 {
    let mut counts = [0u8; 256];
    line.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| f64::from(count) / LINE_BYTES as f64);
    shares.map(|share| -share * share.log2()).sum()
}
