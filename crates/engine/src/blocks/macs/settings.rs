//! Where a data line's MAC and parity are kept.

use cipherline_base::{choice, section};

choice! {
    pub(crate) enum Kept {
        Nowhere = "none",
        InEcc = "ecc",
        Apart = "separate",
    }
}

section! {
    pub(crate) struct PlaceSettings in "scheme" {
        /// Where a data line's MAC is: nowhere, in its ECC bits, or in lines of eight MACs.
        mac: Kept = "none";
        /// Where the parity that repairs a failed chip is.
        parity: Kept = "none";
    }
}

section! {
    pub(crate) struct MacSettings in "scheme" {
        /// Length of a MAC.
        mac_bits: u32 = "64", "1" ..= "64";
    }
}
