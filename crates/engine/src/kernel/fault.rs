//! Why an engine stops.

use crate::Line;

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
