//! Direct encryption in CBC mode (section 4.2). The initial vector is the line's address ‖ its
//! version. Unless versions are random, as in the paper, that goes through AES first, since CBC
//! shows how two plaintexts relate if their vectors can be foreseen.

use cipherline_base::{Picos, Result};

use crate::blocks::per_space::PerSpace;
use crate::settings::CipherSettings;
use crate::{
    Aes, Block, Blueprint, Bytes, Cipher, Cx, Nonce, PadFunction, Part, Scheme, Source, Value,
    Work, compose,
};

pub const PART: Part<Box<dyn Scheme>> = Part { name: "cbc", settings: &[], build };

const USUAL_VERSIONS: &str = "random";

struct Cbc {
    keys: PerSpace<Aes>,
    vector_key: Option<Aes>,
    line_bytes: usize,
    aes_latency: Picos,
    /// The time between two blocks of a line on the bus.
    block_time: Picos,
}

fn build(blueprint: &Blueprint) -> Result<Box<dyn Scheme>> {
    let keys = blueprint.keys.clone();
    let are_random = blueprint.choice::<Source>(USUAL_VERSIONS) == USUAL_VERSIONS;
    let cbc = Cbc {
        vector_key: (!are_random).then(|| keys.aes("cbc-vector")),
        keys: PerSpace::new(move |space| keys.aes(&format!("cbc-{space}"))),
        line_bytes: blueprint.line_bytes,
        aes_latency: blueprint.settings.peek::<CipherSettings>().keyed_aes_latency(),
        block_time: Picos(blueprint.memory.burst.0 / 4),
    };
    compose(blueprint, cbc, USUAL_VERSIONS)
}

impl Cbc {
    fn chained(&self, nonce: Nonce, plain: &Bytes, vector: &Bytes) -> Bytes {
        let (mut sealed, initial): (_, Block) =
            (Bytes::new(&plain[..self.line_bytes]), vector.wide().to_le_bytes());
        self.keys.of(nonce.space).encrypt_chained(initial, sealed.first_blocks(self.line_bytes));
        sealed
    }
}

impl PadFunction for Cbc {
    fn pad(&self, nonce: Nonce) -> Bytes {
        let vector = Aes::block(nonce.line.0 * self.line_bytes as u64, nonce.counter);
        Bytes::new(&self.vector_key.as_ref().map_or(vector, |key| key.of(vector)))
    }
}

impl Cipher for Cbc {
    fn blocks_ahead(&self) -> u32 {
        self.vector_key.is_some().into()
    }

    fn blocks_on_data(&self) -> u32 {
        self.line_bytes as u32 / 16
    }

    fn encrypt(&self, cx: &mut Cx, nonce: Nonce, plain: Value, vector: Value) -> Value {
        let blocks = self.blocks_on_data();
        let first = cx.compute(Work::Aes(blocks), [plain, vector], |[plain, vector]| {
            self.chained(nonce, plain, vector)
        });
        // Each further block waits for the one before.
        let chain = Work::Logic(self.aes_latency * u64::from(blocks - 1));
        cx.compute(chain, [first], |[sealed]| *sealed)
    }

    /// Each block is deciphered as it comes off the bus; the vector is needed only afterwards.
    fn decrypt(&self, cx: &mut Cx, nonce: Nonce, stored: Value, vector: Value) -> Value {
        let bytes = self.line_bytes;
        let deciphered =
            cx.aes_on_arrival(stored, self.blocks_on_data(), self.block_time, |stored| {
                let mut deciphered = Bytes::new(&stored[..bytes]);
                self.keys.of(nonce.space).decrypt(deciphered.first_blocks(bytes));
                deciphered
            });
        cx.compute(Work::Xor, [stored, vector, deciphered], |[stored, vector, deciphered]| {
            deciphered.xor_all(&Bytes::new(&[&vector[..16], &stored[..bytes - 16]].concat()))
        })
    }

    fn zeros(&self, nonce: Nonce, vector: &Bytes) -> Bytes {
        self.chained(nonce, &Bytes::ZERO, vector)
    }
}
