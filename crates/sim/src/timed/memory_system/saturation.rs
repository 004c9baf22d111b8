//! Samples which resources are saturated, at even steps of time.

use cipherline_base::Picos;

use super::{MemorySystem, is_write};
use crate::timed::limits::Limit;

/// No multiple of a device's clock, so that samples cannot lock onto it.
const SAMPLE_PERIOD: Picos = Picos(19_997);

impl MemorySystem<'_> {
    /// Takes the samples due by `now`. No event lies between them, so one state serves for all.
    #[inline(never)]
    pub(super) fn sample_limits(&mut self, now: Picos) {
        let at = self.next_sample;
        let samples = (now - at).0 / SAMPLE_PERIOD.0 + 1;
        self.next_sample += SAMPLE_PERIOD * samples;
        let is_shut_out = self.waiting.occupied().any(|channel| {
            !self.dram.has_room(channel, is_write(self.waiting.queues[channel][0].errand))
        });
        let is_dram_saturated = self.reads_in_dram >= self.reads_to_fill_dram
            || self.refused.occupied != 0
            || is_shut_out;
        let states = [
            (Limit::Dram, is_dram_saturated),
            (Limit::Cipher, self.engine.is_cipher_saturated(at)),
            (Limit::Overflow, self.waiting.occupied != 0 && self.engine.is_shut_by_overflows()),
            (Limit::Link, self.link.as_ref().is_some_and(|link| link.is_saturated(at))),
        ];
        self.misses.limits.note(samples, &states);
    }
}
