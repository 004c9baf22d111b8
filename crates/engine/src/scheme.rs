//! What a protection scheme is.

use cipherline_base::{Archive, Saved, Size, Warning, choice};

use crate::{Ageing, Bounds, Broken, Bytes, Cx, Line, Node, Request, Soon, Value, Verified};

/// A scheme's own figures, by name.
pub type Stats = serde_json::Map<String, serde_json::Value>;

/// A way to protect memory, written once for all four modes.
///
/// Each method runs to completion when its request arrives, and acts only through the [`Cx`].
pub trait Scheme {
    /// Fetches, decrypts and checks a line.
    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault>;

    /// Encrypts and stores a line.
    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault>;

    /// Brings on chip the metadata that a read of the line would need.
    fn prefetch_nodes(&mut self, _cx: &mut Cx, _request: Request) -> Result<(), Fault> {
        Ok(())
    }

    /// Hears that a clean line, or a line that it lodged, has left the host's cache.
    fn evict(&mut self, _cx: &mut Cx, _request: Request) -> Result<(), Fault> {
        Ok(())
    }

    /// Starts its deferred checks, if it has any. The final one ends a measurement, and does
    /// only the share of a check that the requests since the last one account for.
    fn check(&mut self, _cx: &mut Cx, _is_final: bool) {}

    /// Does a slice of the work for which it called [`Cx::stall`], and returns the slice's end.
    /// `None` means that no work is left.
    fn resume(&mut self, _cx: &mut Cx) -> Result<Option<Value>, Fault> {
        Ok(None)
    }

    /// Writes back and empties every on-chip cache.
    fn flush(&mut self, _cx: &mut Cx) -> Result<(), Fault> {
        Ok(())
    }

    /// Starts to note how its state is used, if its profile says that it `ages`.
    fn begin_noting(&mut self) {}

    /// Brings its state to where ever more of what it noted would take it. It is never exact here.
    fn age(&mut self, _cx: &mut Cx, _ageing: &Ageing) -> cipherline_base::Result<()> {
        Ok(())
    }

    /// What memory holds before the first write.
    fn boot_image(&self) -> Box<dyn BootImage>;

    /// What it promises and what it needs.
    fn profile(&self) -> Profile;

    /// How many of a stored line's ECC bits, from the first on, ordinary ECC cannot have. A line
    /// that the scheme repairs by itself gives up none.
    fn ecc_bits_taken(&self, _line: Line) -> u32 {
        self.profile().sideband_bits
    }

    /// The counter nodes that never leave the chip, for test vectors.
    fn root(&self) -> Vec<Node> {
        Vec::new()
    }

    /// Its figures since the last reset.
    fn stats(&self) -> Stats {
        Stats::new()
    }

    /// Starts a new measurement window.
    fn reset_stats(&mut self) {}

    /// Hears of a request to come, to fetch its tables into the host's cache.
    #[doc(hidden)]
    fn foresee(&self, _cx: &Cx, _request: Request, _soon: Soon) {}

    /// Saves or loads its state. Without this, no checkpoints are made.
    #[doc(hidden)]
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }

    /// What to be careful of in its results.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

/// The contents of untouched memory, as a pure function: all data zero and all metadata valid.
pub trait BootImage {
    /// The stored bytes of `line`, with its sideband.
    fn line(&self, line: Line) -> Bytes;
}

impl<F: Fn(Line) -> Bytes> BootImage for F {
    fn line(&self, line: Line) -> Bytes {
        self(line)
    }
}

/// The outcome of a read.
#[derive(Debug, Clone, Copy)]
pub struct Release {
    /// The plaintext. Speculative release hands it over when it is ready.
    pub plain: Value,
    /// All its checks. Strict release waits for these too.
    pub checked: Verified,
}

/// Why the engine refuses to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A check failed.
    #[error("the line at {} failed its integrity check", .0.address())]
    Tampered(Line),
    /// A deferred check failed: something was tampered with since the one before.
    #[error("memory failed its deferred integrity check")]
    CheckFailed,
    /// A counter cannot rise any more.
    #[error("the counter of the line at {} is exhausted", .0.address())]
    Exhausted(Line),
    /// The request lies outside protected memory. Nothing was changed.
    #[error("{} lies outside protected memory", .0.address())]
    OutOfRange(Line),
}

choice! {
    /// What an adversary with the memory bus can try.
    pub enum Threat {
        /// Reading stored data.
        Snooping = "snooping",
        /// Seeing that a line was rewritten with contents that it had before.
        Repeats = "repeats",
        /// Changing a line.
        Spoofing = "spoofing",
        /// Moving a valid line to another address.
        Splicing = "splicing",
        /// Putting back an old line with its old metadata.
        Replay = "replay",
    }
}

/// What a scheme promises and what it needs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The threats that it stops or detects, in all of memory and within its `bounds`.
    pub protects_against: Vec<Threat>,
    /// The aims of its design that this configuration misses. [`Profile::concede`] adds one.
    pub broken: Vec<Broken>,
    /// How far luck or patience gets an adversary.
    pub bounds: Bounds,
    /// Whether it detects tampering only at a deferred check, and not on access.
    pub detects_at_check: bool,
    /// Whether a write raises a counter that nothing has verified, so that a rollback reuses a pad.
    pub trusts_stored_counters: bool,
    /// Whether each address space's data is encrypted under keys of its own.
    pub has_keys_per_space: bool,
    /// Whether it wants to hear of clean evictions, or lodges metadata in the host's cache.
    pub uses_host_cache: bool,
    /// Whether its costs depend on how often its lines have been written.
    pub ages: bool,
    /// Whether what it does depends on the time between requests.
    pub follows_clock: bool,
    /// Whether requests must say if their lines compress.
    pub needs_contents: bool,
    /// Metadata in ordinary DRAM.
    pub dram: Vec<(&'static str, Size)>,
    /// Bits of each data line's ECC sideband that it takes.
    pub sideband_bits: u32,
    /// State on the chip.
    pub on_chip: Vec<(&'static str, Size)>,
    /// Its tree, from the leaves to the root.
    pub tree: Vec<TreeLevel>,
    /// AES blocks for one data line whose metadata is cached.
    pub aes_blocks_per_line: u32,
}

/// One level of an integrity tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct TreeLevel {
    /// How many nodes it has.
    pub nodes: u64,
    /// Children of each node.
    pub arity: usize,
    /// Whether it is the root, which never leaves the chip.
    pub on_chip: bool,
}

/// `part` as a share of `whole`, if there is any.
pub(crate) fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The entries of a JSON object.
pub(crate) fn stats_of(object: serde_json::Value) -> Stats {
    serde_json::from_value(object).expect("statistics are an object")
}

impl Saved for dyn Scheme {
    fn exchange(&mut self, archive: &mut Archive) {
        self.checkpoint(archive);
    }
}
