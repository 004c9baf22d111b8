//! Ordinary counter mode: every pad is computed from its address and counter when it is needed.
//!
//! The pad of a 16-byte word is AES(word address ‖ counter). The mask is the first eight bytes of
//! AES(line address ‖ counter) under another key.

use std::rc::Rc;

use cipherline_base::Archive;

use super::{Counter, Nonce, PadFunction, PadSource};
use crate::{Aes, Bytes, Cx, Keys, Part, Profile, Value, Work};

pub const PART: Part<Box<dyn PadSource>> = Part {
    name: "computed",
    settings: &[],
    build: |blueprint| Ok(Box::new(Computed(Rc::new(CounterPads::new(&blueprint.keys))))),
};

pub(crate) struct CounterPads {
    pad: Aes,
    mask: Aes,
}

impl CounterPads {
    pub fn new(keys: &Keys) -> Self {
        Self::named(keys, "")
    }

    /// Under keys whose names end in `suffix`.
    pub fn named(keys: &Keys, suffix: &str) -> Self {
        Self { pad: keys.aes(&format!("pad{suffix}")), mask: keys.aes(&format!("mask{suffix}")) }
    }

    /// The pad as one step through the AES pipelines.
    #[inline]
    pub fn compute(&self, cx: &mut Cx, counter: &Counter) -> Value {
        cx.compute(Work::Aes(counter.nonce.blocks()), [counter.known], |_| self.pad(counter.nonce))
    }
}

impl PadFunction for CounterPads {
    fn pad(&self, nonce: Nonce) -> Bytes {
        let address = nonce.line.address().0;
        let mut pad = Bytes::ZERO;
        if nonce.level == 0 {
            for (offset, block) in (0..).step_by(16).zip(pad.blocks_mut()) {
                *block = Aes::block(address + offset, nonce.counter);
            }
            self.pad.encrypt(pad.blocks_mut());
        }
        let mask = u128::from_le_bytes(self.mask.of(Aes::block(address, nonce.counter)));
        pad.with_word(Bytes::SIDEBAND_WORD, mask as u64)
    }
}

struct Computed(Rc<CounterPads>);

impl PadSource for Computed {
    fn checkpoint(&mut self, _: &mut Archive) {}

    fn function(&self) -> Rc<dyn PadFunction> {
        self.0.clone()
    }

    fn pad(&mut self, cx: &mut Cx, counter: &Counter) -> Value {
        self.0.compute(cx, counter)
    }

    fn describe(&self, profile: &mut Profile) {
        profile.aes_blocks_per_line += 5;
    }
}
