//! Counter mode for any line size: the pad of a 16-byte word is AES(its address ‖ the version).

use cipherline_base::Result;

use crate::blocks::per_space::PerSpace;
use crate::{Aes, Blueprint, Bytes, Cipher, Nonce, PadFunction, Part, Scheme, compose};

pub const PART: Part<Box<dyn Scheme>> = Part { name: "sequence", settings: &[], build };

struct WordPads {
    keys: PerSpace<Aes>,
    line_bytes: usize,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn Scheme>> {
    let keys = blueprint.keys.clone();
    let keys = PerSpace::new(move |space| keys.aes(&format!("sequence-{space}")));
    compose(blueprint, WordPads { keys, line_bytes: blueprint.line_bytes }, "sequence")
}

impl PadFunction for WordPads {
    fn pad(&self, nonce: Nonce) -> Bytes {
        let (mut pad, first) = (Bytes::ZERO, nonce.line.0 * self.line_bytes as u64);
        for (address, block) in (first..).step_by(16).zip(pad.first_blocks(self.line_bytes)) {
            *block = Aes::block(address, nonce.counter);
        }
        self.keys.of(nonce.space).encrypt(pad.first_blocks(self.line_bytes));
        pad
    }
}

impl Cipher for WordPads {
    fn blocks_ahead(&self) -> u32 {
        self.line_bytes as u32 / 16
    }
}
