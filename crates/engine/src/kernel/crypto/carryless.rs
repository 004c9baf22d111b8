//! Carry-less multiplication, with the processor's instruction where there is one.

/// Σ wordsᵢ·keysᵢ in GF(2^64) modulo x^64 + x^4 + x^3 + x + 1. Bit `i` is the coefficient of x^i.
#[inline]
pub(crate) fn dot_product(words: &[u64], keys: &[u64]) -> u64 {
    let fold = |high: u64| {
        let high = u128::from(high);
        high ^ high << 1 ^ high << 3 ^ high << 4
    };
    let sum = sum_of_products(words, keys);
    let once = fold((sum >> 64) as u64);
    (sum ^ once ^ fold((once >> 64) as u64)) as u64
}

/// Bits 64 to 191 of the 255-bit product.
pub(crate) fn carryless_middle(a: u128, b: u128) -> u128 {
    let [(a0, a1), (b0, b1)] = [a, b].map(|factor| (factor as u64, (factor >> 64) as u64));
    (sum_of_products(&[a0], &[b0]) >> 64)
        ^ sum_of_products(&[a0, a1], &[b1, b0])
        ^ (sum_of_products(&[a1], &[b1]) << 64)
}

#[inline]
#[allow(unsafe_code)]
fn sum_of_products(a: &[u64], b: &[u64]) -> u128 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("pclmulqdq") {
        // SAFETY: the instruction was just detected. The portable loop is the hot spot of exact
        // runs otherwise, at 64 steps a word.
        return unsafe { with_pclmulqdq(a, b) };
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("aes") {
        // SAFETY: as above; PMULL comes with the AES extension.
        return unsafe { with_pmull(a, b) };
    }
    portable(a, b)
}

fn portable(a: &[u64], b: &[u64]) -> u128 {
    let product = |(&a, &b): (&u64, &u64)| {
        (0..64).fold(0, |sum, bit| sum ^ ((u128::from(a) << bit) * u128::from(b >> bit & 1)))
    };
    a.iter().zip(b).map(product).fold(0, |sum, product| sum ^ product)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "pclmulqdq")]
fn with_pclmulqdq(a: &[u64], b: &[u64]) -> u128 {
    use std::arch::x86_64::{
        _mm_clmulepi64_si128, _mm_cvtsi64_si128, _mm_cvtsi128_si64, _mm_setzero_si128,
        _mm_srli_si128, _mm_xor_si128,
    };
    let mut sum = _mm_setzero_si128();
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (_mm_cvtsi64_si128(a as i64), _mm_cvtsi64_si128(b as i64));
        sum = _mm_xor_si128(sum, _mm_clmulepi64_si128(a, b, 0));
    }
    let (low, high) = (_mm_cvtsi128_si64(sum), _mm_cvtsi128_si64(_mm_srli_si128(sum, 8)));
    u128::from(low as u64) | u128::from(high as u64) << 64
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,aes")]
fn with_pmull(a: &[u64], b: &[u64]) -> u128 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum ^ std::arch::aarch64::vmull_p64(a, b))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Shift-and-add multiplication, reducing at every step.
    fn field_product(mut a: u64, b: u64) -> u64 {
        let mut product = 0;
        for bit in 0..64 {
            product ^= a * (b >> bit & 1);
            a = (a << 1) ^ ((a >> 63) * 0b11011);
        }
        product
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_middle_bits_are_those_of_the_schoolbook_product(a: u128, b: u128) {
            let bit = |at: u32| (at.saturating_sub(127)..=at.min(127)).fold(0, |sum, i| sum ^ (a >> i & b >> (at - i) & 1));
            prop_assert_eq!(carryless_middle(a, b), (0..128).fold(0, |middle, at| middle | bit(64 + at) << at));
        }

        #[test]
        fn the_dot_product_is_that_of_the_field(words: [u64; 8], keys: [u64; 8]) {
            let expected = words.iter().zip(keys).fold(0, |sum, (&word, key)| sum ^ field_product(word, key));
            prop_assert_eq!(dot_product(&words, &keys), expected);
            prop_assert_eq!(sum_of_products(&words, &keys), portable(&words, &keys));
        }
    }
}
