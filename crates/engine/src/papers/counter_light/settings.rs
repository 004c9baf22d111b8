//! Counter-light's settings.

use cipherline_base::{Picos, section};

section! {
    pub(super) struct LightSettings in "counter_light" {
        /// Whether writes turn counterless while memory is busy.
        switching: bool = "true";
        /// The share of peak bandwidth above which memory counts as busy.
        threshold: f64 = "60%", "0" ..= "1", if "counter_light.switching" is "true";
        /// The period over which bandwidth is measured.
        epoch: Picos = "100us", "1ns" ..= "1s";
        /// Width of the mode and counter in the parity. A line whose counter outgrows it stays counterless.
        metadata_bits: u32 = "32", "2" ..= "32";
        /// Whether counter mode keys its address half for each virtual machine.
        per_vm_pads: bool = "false";
        /// Whether a repair that verifies in both modes goes to the one with low entropy.
        entropy_tie_break: bool = "false";
        /// The entropy, of at most 6 bits, from which a line counts as wrongly decrypted.
        entropy_limit: f64 = "5.5", "0" ..= "6";
        /// Ranks with a permanent fault, which are always counterless: numbers joined by +, or none.
        faulty_ranks: String = "none";
        /// The same for single banks, each as its rank and its number there, such as 0:3+1:12.
        faulty_banks: String = "none";
    }
}
