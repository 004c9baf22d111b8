//! XTS (IEEE 1619) on whole blocks, in two stages: the tweak does not wait for the data.

use super::{Aes, Block};
use crate::Bytes;

#[derive(Clone)]
pub(crate) struct Xts {
    data: Aes,
    tweak: Aes,
}

impl Xts {
    pub fn new(data: Aes, tweak: Aes) -> Self {
        Self { data, tweak }
    }

    /// The encrypted tweak of a data unit.
    pub fn tweak(&self, unit: u128) -> Bytes {
        Bytes::new(&self.tweak.of(unit.to_le_bytes()))
    }

    pub fn encrypt(&self, plain: &Bytes, tweak: &Bytes) -> Bytes {
        masked(plain, tweak, |blocks| self.data.encrypt(blocks))
    }

    pub fn decrypt(&self, stored: &Bytes, tweak: &Bytes) -> Bytes {
        masked(stored, tweak, |blocks| self.data.decrypt(blocks))
    }
}

fn masked(input: &Bytes, tweak: &Bytes, cipher: impl Fn(&mut [Block])) -> Bytes {
    let mut mask = u128::from(tweak.word(0)) | u128::from(tweak.word(1)) << 64;
    let mut masks = Bytes::ZERO;
    for block in masks.blocks_mut() {
        *block = mask.to_le_bytes();
        mask = (mask << 1) ^ ((mask >> 127) * 0x87);
    }
    let mut output = input.xor(&masks);
    cipher(output.blocks_mut());
    output.xor(&masks)
}
