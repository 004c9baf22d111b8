//! How a stored line is authenticated and repaired, and where its MAC and parity are kept.

pub(crate) mod chipkill;
mod counterless;
mod data_lines;
mod parity_cache;
mod tagger;

pub(crate) use self::counterless::Counterless;
pub(crate) use self::data_lines::{DataLines, Fetched};
pub(crate) use self::parity_cache::ParitySettings;
pub(crate) use self::tagger::Tagger;

/// All of a line's ECC bits.
pub(crate) const SIDEBAND_BITS: u32 = 8 * crate::SIDEBAND_BYTES as u32;
/// The sideband word that holds a MAC.
pub(crate) const MAC_WORD: usize = crate::Bytes::SIDEBAND_WORD;
/// The sideband word that holds parity.
pub(crate) const PARITY_WORD: usize = MAC_WORD + 1;
