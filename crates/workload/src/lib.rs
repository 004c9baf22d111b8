//! What the cores run: trace readers and built-in programs, behind one stream of records.

mod convert;
mod detect;
mod formats;
mod inspect;
mod looped;
mod native;
mod opened;
mod plan;
mod programs;
mod record;
mod recording;
mod runtime;
mod source;
mod trace;

pub use convert::{Keep, Output, annotate, convert};
pub use inspect::inspect;
pub use native::Notes;
pub use plan::{Listing, Plan, formats, programs};
pub use record::{Kind, Part, Record};
pub use recording::tracer_arguments;
pub use source::{Contents, Description, Pacing, Workload};
pub use trace::{Reading, TraceSettings};

/// The version of the documents of [`inspect()`] and [`convert()`].
const FORMAT_VERSION: u32 = 1;

/// Records after which a batch is handed over: few enough to stay in the host's cache.
const BATCH: usize = 1024;

/// Fails if the user has asked to stop, and leaves the reported phase as it is.
fn check_for_stop(progress: &cipherline_base::Progress) -> cipherline_base::Result<()> {
    let (phase, fraction) = progress.latest();
    progress.report(phase, fraction)
}
