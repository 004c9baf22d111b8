//! Every key of a scheme, derived by name from one secret.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Aes, Sha3Mac, Xts};
use crate::settings::KeyBits;

/// The source of a scheme's keys. The key called `name` is SHA3-256(secret ‖ name).
#[derive(Clone)]
pub struct Keys {
    secret: Sha3Mac,
    bits: KeyBits,
    names: Option<Rc<RefCell<BTreeSet<String>>>>,
}

impl Keys {
    /// Keys from a `secret`, with AES keys of the given length.
    pub fn new(secret: [u8; 32], bits: KeyBits) -> Self {
        Self { secret: Sha3Mac::new(secret), bits, names: None }
    }

    /// Keys that are not secret at all, for runs that must repeat.
    pub fn from_seed(seed: u64, bits: KeyBits) -> Self {
        Self::new(Self::secret_of(seed), bits)
    }

    /// The secret that a `seed` stands for.
    pub fn secret_of(seed: u64) -> [u8; 32] {
        let mut secret = [0; 32];
        secret[..8].copy_from_slice(&seed.to_le_bytes());
        secret
    }

    /// The same keys, which with their clones keep a list of [`names`](Self::names).
    #[must_use]
    pub fn noting_names(self) -> Self {
        Self { names: Some(Rc::default()), ..self }
    }

    /// The keys that have been derived since [`noting_names`](Self::noting_names).
    pub fn names(&self) -> BTreeSet<String> {
        self.names.as_ref().map(|names| names.borrow().clone()).unwrap_or_default()
    }

    /// The key called `name`.
    pub fn bytes(&self, name: &str) -> [u8; 32] {
        if let Some(names) = &self.names {
            names.borrow_mut().insert(name.to_owned());
        }
        self.secret.digest(&[name.as_bytes()])
    }

    /// AES under the key called `name`.
    pub fn aes(&self, name: &str) -> Aes {
        Aes::new(&self.bytes(name), self.bits)
    }

    /// XTS under the keys `name-data` and `name-tweak`.
    pub fn xts(&self, name: &str) -> Xts {
        Xts::new(self.aes(&format!("{name}-data")), self.aes(&format!("{name}-tweak")))
    }
}
