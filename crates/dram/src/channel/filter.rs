//! A counting filter that spares most searches of a list.

const BITS: u32 = 12;

/// Counts keys by their hash, so a count is never too low.
#[derive(Debug, Clone)]
pub(super) struct Filter([u16; 1 << BITS]);

impl Filter {
    pub const EMPTY: Self = Self([0; _]);

    #[inline]
    pub fn count(&mut self, key: u64) -> &mut u16 {
        &mut self.0[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BITS)) as usize]
    }
}
