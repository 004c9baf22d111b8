//! Real bytes, and the packed counters that exist in every mode.

use std::ops::{Deref, DerefMut};

use cipherline_base::{Archive, Saved, saved};

use crate::{Block, LINE_BYTES};

/// The longest value: a 128-byte line.
const CAPACITY: usize = 128;

/// A 64-byte line and its sideband, or any other value. Each starts at byte 0 and is zero beyond.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bytes([u8; CAPACITY]);

impl Bytes {
    /// All zeros.
    pub const ZERO: Self = Self([0; CAPACITY]);
    /// The index of the sideband's first 64-bit word.
    pub const SIDEBAND_WORD: usize = LINE_BYTES / 8;

    /// `bytes`, followed by zeros.
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        let mut padded = Self::ZERO;
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }

    /// One little-endian word, followed by zeros.
    #[inline]
    pub fn from_word(word: u64) -> Self {
        Self::ZERO.with_word(0, word)
    }

    /// One little-endian 128-bit number, followed by zeros.
    #[inline]
    pub fn from_wide(number: u128) -> Self {
        Self::new(&number.to_le_bytes())
    }

    /// The first 16 bytes as a little-endian number.
    #[inline]
    pub fn wide(&self) -> u128 {
        u128::from_le_bytes(self.0.as_chunks().0[0])
    }

    /// So many `bytes` as cipher blocks.
    #[inline]
    pub fn first_blocks(&mut self, bytes: usize) -> &mut [Block] {
        self.0[..bytes].as_chunks_mut().0
    }

    /// A copy with those of the first 64 bytes whose bits are set in `mask` taken from `other`.
    #[must_use]
    pub fn overlaid(&self, other: &Self, mask: u64) -> Self {
        Self(std::array::from_fn(|at| {
            if mask.unbounded_shr(at as u32) & 1 == 1 { other[at] } else { self[at] }
        }))
    }

    /// The XOR of all bytes.
    #[inline]
    #[must_use]
    pub fn xor_all(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|at| self[at] ^ other[at]))
    }

    /// The 64-byte line without its sideband.
    #[inline]
    pub fn line(&self) -> &[u8; LINE_BYTES] {
        self.0.first_chunk().expect("a stored line starts with the line")
    }

    /// The line as cipher blocks.
    #[inline]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.first_blocks(LINE_BYTES)
    }

    /// The little-endian 64-bit word at `index`.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[index])
    }

    /// A copy with one word replaced.
    #[inline]
    #[must_use]
    pub fn with_word(mut self, index: usize, word: u64) -> Self {
        self.0.as_chunks_mut().0[index] = word.to_le_bytes();
        self
    }

    /// The XOR of two lines, without a sideband.
    #[inline]
    #[must_use]
    pub fn xor(&self, other: &Self) -> Self {
        Self::new(&std::array::from_fn::<u8, LINE_BYTES, _>(|index| self[index] ^ other[index]))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Bytes {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// The 512 bits of a counter line. Bit `i` is bit `i % 8` of byte `i / 8`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Node(pub [u64; 8]);

impl Saved for Node {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.exchange(archive);
    }
}

impl Node {
    /// The field of `width` bits (1 to 64) that starts at bit `offset`.
    #[inline]
    pub fn field(&self, offset: usize, width: usize) -> u64 {
        let (word, shift) = (offset / 64, offset % 64);
        let pair = u128::from(self.0[word]) | u128::from(self.0[(word + 1) % 8]) << 64;
        (pair >> shift) as u64 & u64::MAX >> (64 - width)
    }

    /// The same node with everything from bit `count` up cleared.
    #[inline]
    #[must_use]
    pub fn low_bits(self, count: usize) -> Self {
        let kept = |word: usize| !u64::MAX.unbounded_shl(count.saturating_sub(word * 64) as u32);
        Self(std::array::from_fn(|word| self.0[word] & kept(word)))
    }

    /// Sets a field to a `value` that fits it.
    #[inline]
    pub fn set_field(&mut self, offset: usize, width: usize, value: u64) {
        debug_assert!(width == 64 || value >> width == 0);
        let change = u128::from(self.field(offset, width) ^ value) << (offset % 64);
        self.0[offset / 64] ^= change as u64;
        self.0[(offset / 64 + 1) % 8] ^= (change >> 64) as u64;
    }
}

impl From<Node> for Bytes {
    #[inline]
    fn from(node: Node) -> Self {
        Self::new(node.0.map(u64::to_le_bytes).as_flattened())
    }
}

impl From<&Bytes> for Node {
    #[inline]
    fn from(bytes: &Bytes) -> Self {
        Self(std::array::from_fn(|index| bytes.word(index)))
    }
}

/// A node of the tree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NodeId {
    /// 0 for leaves.
    pub level: usize,
    /// Its position in its level. Its parent's is this divided by the parent's arity.
    pub index: u64,
}

saved!(NodeId { level, index });
