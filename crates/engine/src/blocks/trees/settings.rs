//! What a tree's nodes hold, how large its root is, and when a parent changes.

use cipherline_base::{Size, choice, section};

use crate::kernel::blueprint::slot;
use crate::{Channel, Part};

slot! {
    /// Whether a parent changes when its dirty child is evicted, or on every write below it.
    "tree.updates": Updates = "lazy"
}

slot! {
    /// Where a tree ends: on the chip, or in a larger memory that is trusted too.
    "tree.root": RootMemory = "chip", or "chip"
}

/// A memory beside the chip that no adversary reaches. The first level that fits it is the root,
/// whose nodes are cached like any others.
pub struct RootMemory {
    /// What a scheme with it trusts.
    pub name: &'static str,
    /// For one engine.
    pub capacity: Size,
    /// The way there.
    pub channel: Channel,
}

/// When the nodes of a tree are sealed under their parents.
pub struct Updates {
    /// Levels, from the leaves up, that are sealed on every write and not on eviction.
    pub eager_levels: usize,
}

pub(crate) const UPDATES: [Part<Updates>; 2] = [
    Part { name: "lazy", settings: &[], build: |_| Ok(Updates { eager_levels: 0 }) },
    Part { name: "eager", settings: &[], build: |_| Ok(Updates { eager_levels: usize::MAX }) },
];

choice! {
    pub(crate) enum TreeKind {
        Auto = "auto",
        Counters = "counters",
        Hashes32 = "hashes-32",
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
    pub(crate) struct NodeSettings in "scheme" {
        /// What a tree's inner nodes hold: counters, or hashes of so many bits. With auto, counters
        /// above versions and 128-bit hashes above data.
        tree: TreeKind = "auto";
    }
}

section! {
    pub(crate) struct LeafSettings in "scheme" {
        /// Whether leaves are encrypted, in place of carrying a MAC; and whether, as in PCPT, their
        /// blocks are not bound to their positions.
        leaves: Leaves = "plain";
    }
}

section! {
    pub(crate) struct TreeSettings in "tree" {
        /// On-chip room for the top of the tree. The first level that fits is the root.
        root_size: Size = "64B", "64B" ..= "16MiB";
        /// Whether a missing node is fetched only once its child has arrived, and not beside it.
        serial_fetches: bool = "false";
        /// Whether each virtual machine has a tree and a share of the caches of metadata of its own.
        per_vm: bool = "false";
        /// With such trees, the cache of the table that gives each page's place in them. With 0, a
        /// place is known at no cost.
        place_cache: Size = "32KiB", "0B" ..= "256MiB", if "tree.per_vm" is "true";
    }
}

impl NodeSettings {
    /// The length of the hashes that were chosen, if any were.
    pub fn hash_bytes(&self) -> Option<usize> {
        match self.tree {
            TreeKind::Auto | TreeKind::Counters => None,
            TreeKind::Hashes32 => Some(4),
            TreeKind::Hashes64 => Some(8),
            TreeKind::Hashes128 => Some(16),
        }
    }
}
