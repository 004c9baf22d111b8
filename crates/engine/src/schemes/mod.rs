//! Families of schemes. A named scheme is a preset that picks a family and its parts.

mod counter_fetch;
mod counter_light;
mod counter_mode;
mod curtailed;
mod direct;
mod layered;
mod unprotected;

use cipherline_base::{choice, section};

pub use self::counter_light::entropy;
pub use self::curtailed::CompressionSettings;
pub(crate) use self::layered::{layer_names, layer_settings};
use crate::{Part, Scheme};

pub(crate) const PARTS: &[Part<Box<dyn Scheme>>] = &[
    unprotected::PART,
    direct::PART,
    counter_mode::PART,
    counter_light::PART,
    layered::PART,
    curtailed::PART,
];

choice! {
    /// Where a data line's MAC or parity is.
    pub(crate) enum Kept {
        Nowhere = "none",
        InEcc = "ecc",
        Apart = "separate",
    }
}

choice! {
    pub(crate) enum TreeKind {
        Counters = "counters",
        Hashes64 = "hashes-64",
        Hashes128 = "hashes-128",
    }
}

choice! {
    pub(crate) enum Leaves {
        Plain = "plain",
        Encrypted = "encrypted",
        Unbound = "encrypted-unbound",
    }
}

section! {
    pub(crate) struct SchemeSettings in "scheme" {
        /// How reads and writes are handled. If it is not given, a layer makes it layered.
        family: String = "unprotected";
        /// The counter format.
        counters: String = "monolithic";
        /// Where pads come from.
        pads: String = "computed";
        /// Where tree nodes are placed.
        layout: String = "linear";
        /// What the nodes above the leaves hold: counters, or hashes of 64 or 128 bits.
        tree: TreeKind = "counters";
        /// Whether leaves are encrypted, in place of carrying a MAC; and whether, as in PCPT, their
        /// blocks are not bound to their positions.
        leaves: Leaves = "plain";
        /// Where a data line's MAC is: nowhere, in its ECC bits, or in lines of eight MACs.
        mac: Kept = "none";
        /// Length of a MAC.
        mac_bits: u32 = "64", "1" ..= "64";
        /// Where the parity that repairs a failed chip is.
        parity: Kept = "none";
    }
}
