//! A scheme from its slots: a cipher, a source of versions and a MAC, under an integrity layer.

mod assembly;
mod description;
mod integrity;
mod scheme;
mod store;

pub(crate) use self::assembly::PLAIN;
pub use self::assembly::{Compression, compose};
pub use self::integrity::Integrity;
pub use self::store::Store;
