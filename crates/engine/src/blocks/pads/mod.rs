//! Pad sources: where a line's pad and MAC mask come from, and which counter value comes next.

pub mod computed;
mod guesser;
mod source;

pub use self::guesser::{Guess, PadPredictor};
pub(crate) use self::guesser::{Guesser, guessed_pad};
pub use self::source::{Counter, Nonce, PadFunction, PadSource};
