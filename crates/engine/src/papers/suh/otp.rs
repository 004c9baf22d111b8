//! One-time pads (section 4.3).
//!
//! Block `i` of a line is XORed with AES⁻¹ of a fixed 30-bit vector, the address, the version's low
//! 32 bits and `i`. The version's high bits pick the key.

use std::cell::RefCell;

use cipherline_base::Result;
use rustc_hash::FxHashMap;

use crate::{Aes, Blueprint, Bytes, Cipher, Keys, Nonce, PadFunction, Part, Scheme, compose};

pub const PART: Part<Box<dyn Scheme>> = Part { name: "otp", settings: &[], build };

struct Otp {
    keys: Keys,
    vector: u32,
    line_bytes: usize,
    /// The key of each address space and generation, made on first use.
    ciphers: RefCell<FxHashMap<(u8, u64), Aes>>,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn Scheme>> {
    let otp = Otp {
        keys: blueprint.keys.clone(),
        vector: Bytes::new(&blueprint.keys.bytes("otp-vector")).word(0) as u32 >> 2,
        line_bytes: blueprint.line_bytes,
        ciphers: RefCell::default(),
    };
    compose(blueprint, otp, "timer")
}

impl PadFunction for Otp {
    fn pad(&self, Nonce { line, counter, space, .. }: Nonce) -> Bytes {
        let (generation, stamp) = (counter >> u32::BITS, u64::from(counter as u32));
        let mut pad = Bytes::ZERO;
        for (index, block) in (0u64..).zip(pad.first_blocks(self.line_bytes)) {
            // Two bits count the blocks, so a 128-byte line is two halves with their own addresses.
            let address = u128::from(line.0 * self.line_bytes as u64 + index / 4 * 64);
            let low = u128::from((stamp << 2) | (index % 4));
            *block = (u128::from(self.vector) << 98 | address << 34 | low).to_be_bytes();
        }
        let mut ciphers = self.ciphers.borrow_mut();
        let cipher = ciphers
            .entry((space.0, generation))
            .or_insert_with(|| self.keys.aes(&format!("otp-{}-{generation}", space.0)));
        cipher.decrypt(pad.first_blocks(self.line_bytes));
        pad
    }
}

impl Cipher for Otp {
    fn blocks_ahead(&self) -> u32 {
        self.line_bytes as u32 / 16
    }
}
