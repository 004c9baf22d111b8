//! How a line is enciphered under its version, wherever that comes from.

pub mod counter_mode;
pub mod xts;

use crate::{Bytes, Cx, Nonce, PadFunction, Value};

/// A cipher for lines. Its [`PadFunction`] is the work that needs no data, such as a pad or a
/// tweak. The methods here get that as `pad`, and by default XOR it in.
///
/// A nonce's line is the protected one, which under virtual addresses is a virtual line.
pub trait Cipher: PadFunction {
    /// AES blocks in the work that needs no data.
    fn blocks_ahead(&self) -> u32;

    /// AES blocks that the data goes through. With none, a version that recurs gives the data away.
    fn blocks_on_data(&self) -> u32 {
        0
    }

    /// The ciphertext, as steps.
    fn encrypt(&self, cx: &mut Cx, _nonce: Nonce, plain: Value, pad: Value) -> Value {
        cx.xor_all(plain, pad)
    }

    /// The plaintext, as steps.
    fn decrypt(&self, cx: &mut Cx, _nonce: Nonce, stored: Value, pad: Value) -> Value {
        cx.xor_all(stored, pad)
    }

    /// The ciphertext of a line of zeros, which untouched memory holds.
    fn zeros(&self, _nonce: Nonce, pad: &Bytes) -> Bytes {
        *pad
    }

    /// Whether its pads are those of a tree's `scheme.pads`, where there is a tree.
    fn takes_the_trees_pads(&self) -> bool {
        false
    }
}
