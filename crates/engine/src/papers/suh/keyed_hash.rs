//! The hash of both integrity layers.

use cipherline_base::{choice, section};

use crate::blocks::per_space::PerSpace;
use crate::kernel::crypto::keyed_md5;
use crate::{AddressSpace, Blueprint, Bytes, LINE_BYTES, Profile, Sha3Mac, Threat, Work};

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
pub(super) struct KeyedHash {
    function: HashFunction,
    keys: PerSpace<[u8; 32]>,
    line_bytes: usize,
}

impl KeyedHash {
    pub fn new(blueprint: &Blueprint) -> Self {
        let keys = blueprint.keys.clone();
        Self {
            function: blueprint.section::<HashSettings>().function,
            keys: PerSpace::new(move |space| keys.bytes(&format!("hash-{space}"))),
            line_bytes: blueprint.line_bytes,
        }
    }

    /// Adds the claims that rest on it.
    pub fn describe(profile: &mut Profile) {
        profile.aim_at(&[Threat::Spoofing, Threat::Splicing, Threat::Replay]);
        profile.checks_with(u128::BITS, 1);
        (profile.hashes, profile.uses_host_cache) = (true, true);
    }

    /// The cost of hashing so many `lines`: a pipeline slot for every 64 bytes.
    #[inline]
    pub fn work(&self, lines: usize) -> Work {
        Work::Hashes((lines * self.line_bytes.div_ceil(LINE_BYTES)) as u32)
    }

    pub fn of(&self, space: AddressSpace, address: u64, stamp: u64, line: &Bytes) -> u128 {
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
