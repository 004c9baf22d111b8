//! Counter mode as in SGX: a pad for the line and a one-time mask for its MAC.
//!
//! The pad needs only the counter, so AES hides behind the fetch whenever the counter is cached.

use cipherline_base::Result;

use crate::blocks::pads::computed::CounterPads;
use crate::blocks::per_space::PerSpace;
use crate::{
    Blueprint, Bytes, Cipher, Compression, Cx, Nonce, PadFunction, Part, Scheme, Value, compose,
};

pub const PART: Part<Box<dyn Scheme>> = Part { name: "counter-mode", settings: &[], build };

/// These pads serve only where there is no tree to bring its own.
struct CounterMode(PerSpace<CounterPads>);

fn build(blueprint: &Blueprint) -> Result<Box<dyn Scheme>> {
    blueprint.require_64_byte_lines()?;
    if let Some(Compression(scheme)) = blueprint.part_if_any("none")? {
        return Ok(scheme);
    }
    let keys = blueprint.keys.clone();
    let pads = PerSpace::new(move |space| CounterPads::named(&keys, &format!("-{space}")));
    compose(blueprint, CounterMode(pads), "tree")
}

impl PadFunction for CounterMode {
    fn pad(&self, nonce: Nonce) -> Bytes {
        self.0.of(nonce.space).pad(nonce)
    }
}

impl Cipher for CounterMode {
    fn blocks_ahead(&self) -> u32 {
        5
    }

    fn encrypt(&self, cx: &mut Cx, _: Nonce, plain: Value, pad: Value) -> Value {
        cx.xor(plain, pad)
    }

    fn decrypt(&self, cx: &mut Cx, _: Nonce, stored: Value, pad: Value) -> Value {
        cx.xor(stored, pad)
    }

    fn zeros(&self, _: Nonce, pad: &Bytes) -> Bytes {
        Bytes::new(pad.line())
    }

    fn takes_the_trees_pads(&self) -> bool {
        true
    }
}
