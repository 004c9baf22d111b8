//! The settings of curtailed fetches.

use cipherline_base::settings::Auto;
use cipherline_base::{Picos, Size, section};

section! {
    pub(super) struct CompressionSettings in "compression" {
        /// Time to compress or decompress a line: two cycles at 3.2 GHz.
        latency: Picos = "625ps", "0" ..= "100us";
        /// Capacity of the cache of compression bits.
        cache_size: Size = "64KiB", "64B" ..= "256MiB";
        /// Lines in each of its sets.
        cache_ways: usize = "8", "1" ..= "4194304";
        /// Whether copies are bound to their leaf's counter, so that a write makes its siblings'
        /// copies stale and replay is detected.
        fresh_copies: bool = "false";
        /// For a trace without contents, the share of lines to take as compressible.
        assumed_share: Auto<f64> = "auto", "0" ..= "1";
    }
}
