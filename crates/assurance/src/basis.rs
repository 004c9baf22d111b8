//! Gaussian elimination over GF(2).

/// Rows of bits in echelon form. Bit `i` of a row is bit `i % 64` of its word `i / 64`.
pub(crate) struct Basis {
    /// The row, if any, whose lowest set bit is at each position.
    rows: Vec<Option<Vec<u64>>>,
}

impl Basis {
    pub fn new(words: usize) -> Self {
        Self { rows: vec![None; words * 64] }
    }

    pub fn insert(&mut self, mut row: Vec<u64>) {
        self.reduce(&mut row);
        if let Some(word) = row.iter().position(|&word| word != 0) {
            let lowest = word * 64 + row[word].trailing_zeros() as usize;
            self.rows[lowest] = Some(row);
        }
    }

    /// Adds rows to `row` until it is clear wherever one of them starts. It ends as zero exactly
    /// if it lies in their span.
    pub fn reduce(&self, row: &mut [u64]) {
        for (bit, pivot) in self.rows.iter().enumerate() {
            if let Some(pivot) = pivot.as_ref().filter(|_| row[bit / 64] >> (bit % 64) & 1 == 1) {
                let rest = row.iter_mut().zip(pivot).skip(bit / 64);
                rest.for_each(|(word, pivot)| *word ^= pivot);
            }
        }
    }

    /// The rows whose first so many `words` are zero.
    pub fn rows_beyond(&self, words: usize) -> impl Iterator<Item = &[u64]> {
        self.rows[words * 64..].iter().flatten().map(Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn exactly_the_sums_of_rows_reduce_to_zero(rows: [[u8; 2]; 6], probe: [u8; 2]) {
            let wide = |row: [u8; 2]| row.map(|word| u64::from(word & 0x8b)).to_vec();
            let mut basis = Basis::new(2);
            rows.iter().for_each(|&row| basis.insert(wide(row)));
            let sum = |subset: u32| (0..6).filter(|row| subset >> row & 1 == 1)
                .fold([0; 2], |sum, row| [sum[0] ^ rows[row][0], sum[1] ^ rows[row][1]]);
            let mut rest = wide(probe);
            basis.reduce(&mut rest);
            prop_assert_eq!(rest == [0, 0], (0..64).any(|subset| wide(sum(subset)) == wide(probe)));
        }
    }
}
