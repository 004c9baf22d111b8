//! SHA3-256 with the key in front, which is a sound MAC for a sponge.

use sha3::{Digest, Sha3_256};

use crate::{Bytes, Line};

/// A keyed hash.
#[derive(Clone)]
pub struct Sha3Mac {
    key: [u8; 32],
}

impl Sha3Mac {
    /// Under this `key`.
    pub fn new(key: [u8; 32]) -> Self {
        Self { key }
    }

    /// The digest of the `parts`, one after the other.
    pub fn digest(&self, parts: &[&[u8]]) -> [u8; 32] {
        let keyed = Sha3_256::new_with_prefix(self.key);
        parts.iter().fold(keyed, Digest::chain_update).finalize().into()
    }

    /// The digest of a line's big-endian address, a big-endian `context` word and its 64 bytes.
    pub fn of_line(&self, line: Line, context: u64, body: &Bytes) -> Bytes {
        Bytes::new(&self.digest(&[
            &line.address().0.to_be_bytes(),
            &context.to_be_bytes(),
            body.line(),
        ]))
    }
}
