//! Integrity layers.

mod hash_tree;
mod log_hash;
mod unchecked;

use cipherline_base::{Saved, Warning, choice, section};

use super::pages::{Page, Pages, Subject};
use super::{Make, Store};
use crate::crypto::{Sha3Mac, keyed_md5};
use crate::per_space::PerSpace;
use crate::{
    AddressSpace, Blueprint, Bytes, Cx, Fault, LINE_BYTES, Part, Profile, Release, Request, Stats,
    Value, Work,
};

pub(super) const PARTS: &[Part<Make<dyn Integrity>>] =
    &[unchecked::PART, hash_tree::PART, log_hash::PART];

/// The length of a [`KeyedHash`], on which every check here rests.
pub(super) const KEYED_HASH_BITS: u32 = u128::BITS;

pub(super) trait Integrity: Saved {
    /// Takes in a page of zeros that has just joined.
    fn add_page(&mut self, _cx: &mut Cx, _store: &mut Store, _page: Page) {}

    /// `is_tracked` says whether the host's cache reports evictions and has room for metadata.
    fn read(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        is_tracked: bool,
    ) -> Result<Release, Fault>;

    fn write(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        plain: Value,
        is_tracked: bool,
    ) -> Result<(), Fault>;

    /// A clean line, or a node, has left the host's cache.
    fn evict(&mut self, _cx: &mut Cx, _store: &mut Store, _request: Request) -> Result<(), Fault> {
        Ok(())
    }

    fn flush(&mut self, _cx: &mut Cx, _store: &mut Store) -> Result<(), Fault> {
        Ok(())
    }

    /// Stalls the engine for a deferred check, if there is one to make.
    fn check(&mut self, _cx: &mut Cx, _is_final: bool) {}

    /// Does a slice of that check, if any is left.
    fn resume(&mut self, _cx: &mut Cx, _store: &mut Store) -> Result<Option<Value>, Fault> {
        Ok(None)
    }

    fn describe(&self, _pages: &Pages, _profile: &mut Profile) {}

    fn report(&self, _stats: &mut Stats) {}

    fn reset_stats(&mut self) {}

    fn warning(&self) -> Option<Warning> {
        None
    }
}

choice! {
    pub(super) enum HashFunction {
        Sha3 = "sha3-256",
        Md5 = "md5",
    }
}

section! {
    pub(super) struct HashSettings in "hash" {
        /// The keyed hash of chtree and lhash, cut to 128 bits. MD5 is the paper's, and obsolete.
        function: HashFunction = "sha3-256";
    }
}

/// A hash of key, big-endian address, big-endian stamp and line, in that order.
struct KeyedHash {
    function: HashFunction,
    keys: PerSpace<[u8; 32]>,
    line_bytes: usize,
}

impl KeyedHash {
    fn new(blueprint: &Blueprint) -> Self {
        let keys = blueprint.keys.clone();
        Self {
            function: blueprint.section::<HashSettings>().function,
            keys: PerSpace::new(move |space| keys.bytes(&format!("hash-{space}"))),
            line_bytes: blueprint.line_bytes,
        }
    }

    /// The cost of hashing so many `lines`: a pipeline slot for every 64 bytes.
    #[inline]
    fn work(&self, lines: usize) -> Work {
        Work::Hashes((lines * self.line_bytes.div_ceil(LINE_BYTES)) as u32)
    }

    fn of(&self, space: AddressSpace, address: u64, stamp: u64, line: &Bytes) -> u128 {
        let (key, parts) = (
            self.keys.of(space),
            [&address.to_be_bytes(), &stamp.to_be_bytes(), &line[..self.line_bytes]],
        );
        match self.function {
            HashFunction::Sha3 => Bytes::new(&Sha3Mac::new(*key).digest(&parts)).wide(),
            HashFunction::Md5 => u128::from_le_bytes(keyed_md5(key, &parts)),
        }
    }
}
