//! Direct encryption with XTS, as in Intel TME and TDX. The data unit is a line, and its sequence
//! number is the line's version ‖ its number.
//!
//! Every read waits for AES after its data. Without versions, a line that is rewritten with old
//! contents looks as it did then.

use cipherline_base::Result;

use crate::blocks::per_space::PerSpace;
use crate::{
    Blueprint, Bytes, Cipher, Cx, Nonce, PadFunction, Part, Scheme, Value, Work, Xts, compose,
};

pub const PART: Part<Box<dyn Scheme>> = Part { name: "xts", settings: &[], build };

struct LineXts {
    keys: PerSpace<Xts>,
    blocks: u32,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn Scheme>> {
    let (keys, bytes) = (blueprint.keys.clone(), blueprint.line_bytes);
    let name = |space| if space == 0 { "xts".to_owned() } else { format!("xts-{space}") };
    let keys = PerSpace::new(move |space| keys.xts(&name(space)).with_unit(bytes));
    compose(blueprint, LineXts { keys, blocks: bytes as u32 / 16 }, "none")
}

impl PadFunction for LineXts {
    fn pad(&self, nonce: Nonce) -> Bytes {
        self.keys.of(nonce.space).tweak(nonce.unit())
    }
}

impl Cipher for LineXts {
    fn blocks_ahead(&self) -> u32 {
        1
    }

    fn blocks_on_data(&self) -> u32 {
        self.blocks
    }

    fn encrypt(&self, cx: &mut Cx, nonce: Nonce, plain: Value, tweak: Value) -> Value {
        cx.compute(Work::Aes(self.blocks), [plain, tweak], |[plain, tweak]| {
            self.keys.of(nonce.space).encrypt(plain, tweak)
        })
    }

    fn decrypt(&self, cx: &mut Cx, nonce: Nonce, stored: Value, tweak: Value) -> Value {
        cx.compute(Work::Aes(self.blocks), [stored, tweak], |[stored, tweak]| {
            self.keys.of(nonce.space).decrypt(stored, tweak)
        })
    }

    fn zeros(&self, nonce: Nonce, tweak: &Bytes) -> Bytes {
        self.keys.of(nonce.space).encrypt(&Bytes::ZERO, tweak)
    }
}
