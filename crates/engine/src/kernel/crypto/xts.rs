//! XTS (IEEE 1619) on whole blocks, in two stages: the tweak does not wait for the data.

use super::{Aes, Block};
use crate::{Bytes, LINE_BYTES};

/// The cipher of one data unit.
#[derive(Clone)]
pub struct Xts {
    data: Aes,
    tweak: Aes,
    unit_bytes: usize,
    binds_positions: bool,
}

impl Xts {
    /// For units of one line.
    pub fn new(data: Aes, tweak: Aes) -> Self {
        Self { data, tweak, unit_bytes: LINE_BYTES, binds_positions: true }
    }

    /// The same for data units of another size.
    pub fn with_unit(self, unit_bytes: usize) -> Self {
        Self { unit_bytes, ..self }
    }

    /// Without that, every block has the first block's mask, and blocks can be swapped.
    pub(crate) fn binding_positions(self, binds_positions: bool) -> Self {
        Self { binds_positions, ..self }
    }

    pub(crate) fn binds_positions(&self) -> bool {
        self.binds_positions
    }

    /// The encrypted tweak of a data unit.
    pub fn tweak(&self, unit: u128) -> Bytes {
        Bytes::new(&self.tweak.of(unit.to_le_bytes()))
    }

    /// A unit under its encrypted `tweak`.
    pub fn encrypt(&self, plain: &Bytes, tweak: &Bytes) -> Bytes {
        self.masked(&plain[..self.unit_bytes], tweak, |blocks| self.data.encrypt(blocks))
    }

    /// The reverse.
    pub fn decrypt(&self, stored: &Bytes, tweak: &Bytes) -> Bytes {
        self.masked(&stored[..self.unit_bytes], tweak, |blocks| self.data.decrypt(blocks))
    }

    fn masked(&self, input: &[u8], tweak: &Bytes, cipher: impl Fn(&mut [Block])) -> Bytes {
        let mut mask = tweak.wide();
        let mut masks = Bytes::ZERO;
        for block in masks.first_blocks(input.len()) {
            *block = mask.to_le_bytes();
            if self.binds_positions {
                mask = (mask << 1) ^ ((mask >> 127) * 0x87);
            }
        }
        let mut output = Bytes::new(input).xor_all(&masks);
        cipher(output.first_blocks(input.len()));
        output.xor_all(&masks)
    }
}
