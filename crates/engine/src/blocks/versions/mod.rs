//! Sources of freshness: where the version that a line is enciphered under comes from.

mod counter_fetch;
mod latest;
mod source;
mod stamps;
pub mod tree;
mod under_tree;

pub(crate) use self::latest::Latest;
pub(crate) use self::source::Kind;
pub use self::source::{Source, Versions};
pub use self::stamps::Stamps;
pub(crate) use self::stamps::{StampSettings, word_key};
pub(crate) use self::under_tree::UnderTree;
