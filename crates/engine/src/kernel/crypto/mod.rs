//! The ciphers and hashes, as pure functions of keys and bytes.

mod aes;
mod carryless;
mod keys;
mod md5_mac;
mod sha3_mac;
#[cfg(test)]
mod vectors;
mod xts;

pub use self::aes::{Aes, Block};
pub(crate) use self::carryless::{carryless_middle, dot_product};
pub use self::keys::Keys;
pub(crate) use self::md5_mac::keyed_md5;
pub use self::sha3_mac::Sha3Mac;
pub use self::xts::Xts;
