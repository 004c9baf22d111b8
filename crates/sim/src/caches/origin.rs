//! The core and the address space behind a stream of accesses.

use cipherline_engine::AddressSpace;

/// Who makes an access.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub core: usize,
    pub space: AddressSpace,
    /// Whether its records have been through caches already.
    pub filtered: bool,
}
