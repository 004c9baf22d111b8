//! A compressed line: 48 bytes under the pad, and 16 that hold its counter, encrypted.

use cipherline_base::bdi::{self, ROOM};

use crate::blocks::macs::MAC_WORD;
use crate::blocks::trees::Shape;
use crate::kernel::crypto::Xts;
use crate::{Bytes, Keys, Line, NodeId};

#[derive(Clone)]
pub(super) struct Copies {
    cipher: Xts,
    /// XORed into a compressed line's MAC, so that the MAC covers the compression bit.
    mark: u64,
    /// Whether a copy is bound to its own line and to the leaf's counter. As published it is bound
    /// only to its leaf, since nothing keeps the siblings' copies up to date.
    are_fresh: bool,
}

impl Copies {
    pub fn new(keys: &Keys, are_fresh: bool) -> Self {
        Self {
            cipher: keys.xts("copy").with_unit(16),
            mark: Bytes::new(&keys.bytes("compressed")).word(0),
            are_fresh,
        }
    }

    /// `above` is the counter of the line's leaf.
    pub fn tweak(&self, shape: &Shape, line: Line, above: u64) -> Bytes {
        let unit = if self.are_fresh {
            u128::from(above) << 64 | u128::from(line.0)
        } else {
            shape.layout.leaf_of(line).0.into()
        };
        self.cipher.tweak(unit)
    }

    pub fn seal(&self, counter: u64, tweak: &Bytes) -> Bytes {
        self.cipher.encrypt(&Bytes::from_word(counter), tweak)
    }

    /// The counter in word 0, and its padding in word 1.
    pub fn open(&self, stored: &Bytes, tweak: &Bytes) -> Bytes {
        self.cipher.decrypt(&Bytes::new(&stored.line()[ROOM..]), tweak)
    }

    /// The pad of a compressed line, with its mask marked.
    pub fn marked(&self, pad: &Bytes) -> Bytes {
        pad.with_word(MAC_WORD, pad.word(MAC_WORD) ^ self.mark)
    }

    /// The body and the marked pad of an untouched line, which is compressed zeros.
    pub fn first_line(&self, shape: &Shape, line: Line) -> [Bytes; 2] {
        let leaf = NodeId { level: 0, index: shape.layout.leaf_of(line).0 };
        let (nonce, pad) = (shape.first_data_nonce(line), shape.first_pad(line));
        let copy = self.seal(nonce.counter, &self.tweak(shape, line, shape.first_counter_of(leaf)));
        [body(&compressed(&Bytes::ZERO), &pad, &copy), self.marked(&pad)]
    }
}

pub(super) fn compressed(plain: &Bytes) -> Bytes {
    Bytes::new(&bdi::compress(plain.line()).expect("an exact engine sees which lines compress"))
}

pub(super) fn body(packed: &Bytes, pad: &Bytes, copy: &Bytes) -> Bytes {
    Bytes::new(&[&packed.xor(pad)[..ROOM], &copy[..16]].concat())
}
