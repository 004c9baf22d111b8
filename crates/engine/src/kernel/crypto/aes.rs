//! AES with either key length.

use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes256};

use crate::settings::KeyBits;

/// One AES block.
pub type Block = [u8; 16];

/// A keyed AES.
#[derive(Clone)]
pub struct Aes(Keyed);

#[derive(Clone)]
enum Keyed {
    Short(Box<Aes128>),
    Long(Box<Aes256>),
}

impl Aes {
    /// AES under the first 16 or all 32 bytes of `key`.
    pub fn new(key: &[u8; 32], bits: KeyBits) -> Self {
        let short: Block = std::array::from_fn(|index| key[index]);
        Self(match bits {
            KeyBits::Aes128 => Keyed::Short(Box::new(Aes128::new(&short.into()))),
            KeyBits::Aes256 => Keyed::Long(Box::new(Aes256::new(key.into()))),
        })
    }

    /// Encrypts each block in place.
    #[inline]
    pub fn encrypt(&self, blocks: &mut [Block]) {
        let blocks = Array::cast_slice_from_core_mut(blocks);
        match &self.0 {
            Keyed::Short(aes) => aes.encrypt_blocks(blocks),
            Keyed::Long(aes) => aes.encrypt_blocks(blocks),
        }
    }

    /// Decrypts each block in place.
    #[inline]
    pub fn decrypt(&self, blocks: &mut [Block]) {
        let blocks = Array::cast_slice_from_core_mut(blocks);
        match &self.0 {
            Keyed::Short(aes) => aes.decrypt_blocks(blocks),
            Keyed::Long(aes) => aes.decrypt_blocks(blocks),
        }
    }

    /// Encrypts the blocks in place in CBC mode.
    pub fn encrypt_chained(&self, mut previous: Block, blocks: &mut [Block]) {
        for block in blocks {
            *block = self.of(std::array::from_fn(|at| block[at] ^ previous[at]));
            previous = *block;
        }
    }

    /// The encryption of one block.
    #[inline]
    pub fn of(&self, block: Block) -> Block {
        let mut blocks = [block];
        self.encrypt(&mut blocks);
        blocks[0]
    }

    /// The block `high ‖ low`, both big-endian.
    #[inline]
    pub fn block(high: u64, low: u64) -> Block {
        (u128::from(high) << 64 | u128::from(low)).to_be_bytes()
    }
}
