//! What the cores run: trace readers and built-in programs, behind one stream of records.

mod record;
mod source;

pub use record::{Kind, Record};
pub use source::{Description, Pacing, Workload};
