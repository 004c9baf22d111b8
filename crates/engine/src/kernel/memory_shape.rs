//! What schemes may know of the memory behind them.

use std::rc::Rc;

use cipherline_base::{Interleaving, Picos, Size};

use crate::Line;

/// The memory behind the engine. The default has the bandwidth and burst of one DDR4-3200 channel,
/// with two ranks, and the address map of four channels.
#[derive(Clone)]
#[non_exhaustive]
pub struct MemoryShape {
    /// Of all channels together.
    pub peak_bytes_per_second: f64,
    /// About how long an unloaded read takes.
    pub latency: Picos,
    /// From the engine to the last-level cache and back.
    pub llc_latency: Picos,
    /// The fewest bytes that one transfer moves: a beat or a burst.
    pub granule: usize,
    /// The time of 64 bytes on a data bus.
    pub burst: Picos,
    /// Channels, which take turns every `interleave` bytes.
    pub channels: usize,
    /// Consecutive bytes that stay on one channel.
    pub interleave: Size,
    /// Whether a hash changes the order of those turns.
    pub hashes_channels: bool,
    /// Ranks of all channels together.
    pub ranks: usize,
    /// Which of them holds a line.
    pub rank_of: Rc<dyn Fn(Line) -> usize>,
    /// Banks in a rank.
    pub banks: usize,
    /// Which of its rank's banks holds a line.
    pub bank_of: Rc<dyn Fn(Line) -> usize>,
}

impl MemoryShape {
    /// Which channel holds what.
    pub fn interleaving(&self) -> Interleaving {
        Interleaving::new(self.channels, self.interleave, self.hashes_channels)
    }
}

impl Default for MemoryShape {
    fn default() -> Self {
        Self {
            peak_bytes_per_second: 25.6e9,
            latency: Picos(50_000),
            llc_latency: Picos(20_000),
            granule: 64,
            burst: Picos(2_500),
            channels: 4,
            interleave: Size(256),
            hashes_channels: false,
            ranks: 2,
            rank_of: Rc::new(|line| (line.0 / 128 % 2) as usize),
            banks: 16,
            bank_of: Rc::new(|line| (line.0 / 256 % 16) as usize),
        }
    }
}
