//! The settings of sequence numbers and their prediction.

use cipherline_base::{Size, choice, section};

choice! {
    pub(super) enum Prediction {
        None = "none",
        Regular = "regular",
        TwoLevel = "two-level",
        Context = "context",
    }
}

section! {
    pub(super) struct PredictSettings in "sequence" {
        /// Capacity of the cache of sequence numbers; 0 for none.
        cache_size: Size = "0B", "0B" ..= "256MiB";
        /// Lines in each of its sets.
        cache_ways: usize = "4", "1" ..= "65536";
        /// Whether every sequence number is known at once, at no cost.
        oracle: bool = "false";
        /// How sequence numbers are guessed.
        prediction: Prediction = "none";
        /// Guesses run from the root to the root plus this.
        depth: u64 = "5", "0" ..= "255", if "sequence.prediction" is "regular" | "two-level" | "context";
        /// Context prediction also guesses this far on each side of the latest offset.
        swing: u64 = "3", "0" ..= "255", if "sequence.prediction" is "context";
        /// Reads that each page's history remembers.
        history_bits: u32 = "16", "1" ..= "64", if "sequence.prediction" is "regular" | "two-level" | "context";
        /// Mispredictions among them that reset the page's root. More than there are means never.
        reset_threshold: u32 = "12", "1" ..= "65", if "sequence.prediction" is "regular" | "two-level" | "context";
        /// Old roots that are guessed from too.
        root_history: usize = "0", "0" ..= "2", if "sequence.prediction" is "regular" | "two-level" | "context";
        /// A number further than this above the root counts as being under an old root.
        max_distance: u64 = "1024", "0" ..= "1T";
        /// Whether roots and numbers only ever rise, so that no pad is reused.
        rising_roots: bool = "false";
        /// TLB entries that carry a root. It sets only the on-chip storage that is reported.
        root_entries: usize = "256", "1" ..= "1048576", if "sequence.prediction" is "regular" | "two-level" | "context";
        /// Pages in the range table of two-level prediction.
        range_entries: usize = "64", "1" ..= "4096", if "sequence.prediction" is "two-level";
        /// Bits of range for each line in it.
        range_bits: u32 = "4", "1" ..= "8", if "sequence.prediction" is "two-level";
    }
}
