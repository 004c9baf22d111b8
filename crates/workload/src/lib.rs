//! What the cores run: trace readers and built-in programs, behind one stream of records.

mod formats;
mod plan;
mod programs;
mod record;
mod runtime;
mod source;
mod trace;

pub use plan::{Listing, Plan, formats, programs};
pub use record::{Kind, Record};
pub use source::{Description, Pacing, Workload};

/// Records after which a batch is handed over: few enough to stay in the host's cache.
const BATCH: usize = 1024;

/// Fails if the user has asked to stop, and leaves the reported phase as it is.
fn check_for_stop(progress: &cipherline_base::Progress) -> cipherline_base::Result<()> {
    let (phase, fraction) = progress.latest();
    progress.report(phase, fraction)
}
