//! Units, settings and small structures shared by Cipherline's crates.

mod error;
mod progress;
mod set_associative;
pub mod settings;
mod timeline;
mod units;

pub use error::{Error, Result, Warning, unknown_name};
pub use progress::Progress;
pub use set_associative::{SetAssociative, Way};
pub use timeline::{Ready, StepId, Timeline};
pub use units::{Address, Count, Hertz, Picos, Size};
