//! The hash of Suh et al. It is obsolete, and here for fidelity only.

use md5::{Digest, Md5};

/// MD5 of the key and then each of `parts`.
pub(crate) fn keyed_md5(key: &[u8], parts: &[&[u8]]) -> [u8; 16] {
    parts.iter().fold(Md5::new_with_prefix(key), Digest::chain_update).finalize().into()
}
