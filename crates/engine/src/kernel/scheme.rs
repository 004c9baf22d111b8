//! What a protection scheme is.

use cipherline_base::{Archive, Progress, Saved, Warning, bad_input};

use super::blueprint::slot;
use crate::{
    Blueprint, BootImage, Cx, Fault, Line, Node, Profile, Request, Soon, Stats, Value, Verified,
};

slot! {
    /// How a line is enciphered. A scheme that is not made of the other slots is chosen here too.
    "scheme.encryption": Box<dyn Scheme> = "none"
}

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
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }

    /// What to be careful of in its results.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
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

/// How a rehearsal is to stand for the long run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ageing {
    /// Whether the workload would repeat its rehearsal exactly. If not, what differs between
    /// neighbouring lines by no more than chance is taken to even out.
    pub is_exact: bool,
    /// Decides the age of each unit.
    pub seed: u64,
    /// Where it reports.
    pub progress: Progress,
}

impl Ageing {
    /// With these fields.
    pub fn new(is_exact: bool, seed: u64, progress: &Progress) -> Self {
        Self { is_exact, seed, progress: progress.clone() }
    }
}

impl Blueprint {
    /// Builds the scheme.
    pub fn scheme(&self) -> cipherline_base::Result<Box<dyn Scheme>> {
        const LAYER: &str = "scheme.integrity";
        let scheme = self.part()?;
        // Even one that was inherited, since whoever extends a scheme counts on its protection.
        if !self.settings.is(LAYER, "none") && self.settings.unread().any(|key| key == LAYER) {
            return Err(bad_input!("{LAYER} would have no effect: this scheme takes no layer"));
        }
        Ok(scheme)
    }
}

impl Saved for dyn Scheme {
    fn exchange(&mut self, archive: &mut Archive) {
        self.checkpoint(archive);
    }
}
