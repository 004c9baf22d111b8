//! The ordinary ECC of a memory controller, in whatever ECC bits a scheme leaves free.
//!
//! Chip `i` holds word `i` of a stored line. A scheme's own bits come first in the ninth word.

use cipherline_engine::{Bytes, SIDEBAND_BYTES};

const NINTH: usize = Bytes::SIDEBAND_WORD;
const TENTH: usize = NINTH + 1;
const ECC_BITS: u32 = 8 * SIDEBAND_BYTES as u32;

/// A shorter checksum would too often blame the wrong chip, or two.
const SHORTEST_CHECKSUM: u32 = 16;
/// Its powers weigh the chips in GF(2^64). Dense bits keep a part of the sum a good checksum.
const GENERATOR: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Code {
    /// Parity in the tenth chip rebuilds a chip, and a weighted sum in the ninth, above the `taken`
    /// bits, tells which. With the whole sum it is a (10, 8) Reed-Solomon code.
    Chipkill { taken: u32 },
    /// Hsiao's (80, 72) code on each beat, with its check bits in the tenth chip.
    SecDed,
    /// The scheme fills the ECC bits, or repairs the line itself.
    SchemesOwn,
}

impl Code {
    /// The strongest that fits beside so many `taken` bits.
    pub fn beside(taken: u32) -> Self {
        match ECC_BITS.saturating_sub(taken).checked_sub(u64::BITS) {
            Some(SHORTEST_CHECKSUM..) => Self::Chipkill { taken },
            Some(_) => Self::SecDed,
            None => Self::SchemesOwn,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Chipkill { taken: 0 } => "reed-solomon",
            Self::Chipkill { .. } => "parity-and-checksum",
            Self::SecDed => "sec-ded",
            Self::SchemesOwn => "own",
        }
    }

    /// What the chips hold for a scheme's `line`.
    pub fn encode(self, line: Bytes) -> Bytes {
        match self {
            Self::Chipkill { taken } => {
                let own = line.word(NINTH) & !(u64::MAX << taken);
                let words = (0..NINTH).map(|chip| line.word(chip)).chain([own]);
                let sum = words.rev().fold(0, |sum, word| multiply(sum ^ word, GENERATOR));
                let line = line.with_word(NINTH, own | sum << taken);
                line.with_word(TENTH, parity(&line) ^ line.word(TENTH))
            }
            Self::SecDed => {
                let checks = std::array::from_fn(|beat| check_bits(&line, beat));
                line.with_word(TENTH, u64::from_le_bytes(checks))
            }
            Self::SchemesOwn => line,
        }
    }

    /// What the controller hands to the scheme, or `None` for an error that it cannot correct.
    pub fn decode(self, stored: Bytes) -> Option<Bytes> {
        match self {
            Self::Chipkill { taken } => {
                let error = parity(&stored);
                let rebuilt =
                    (0..=TENTH).map(|chip| stored.with_word(chip, stored.word(chip) ^ error));
                let mut valid = rebuilt.filter(|&line| self.encode(line) == line);
                let line = valid.next().filter(|&first| valid.all(|other| other == first))?;
                let own = line.word(NINTH) & !(u64::MAX << taken);
                Some(line.with_word(NINTH, own).with_word(TENTH, 0))
            }
            Self::SecDed => {
                let mut line = stored.with_word(TENTH, 0);
                for beat in 0..8 {
                    let syndrome = check_bits(&line, beat) ^ stored[8 * TENTH + beat];
                    // A single one is the column of a check bit.
                    if syndrome.count_ones() > 1 {
                        let bit = columns().position(|column| column == syndrome)?;
                        line[bit / 8 * 8 + beat] ^= 1 << (bit % 8);
                    }
                }
                Some(line)
            }
            Self::SchemesOwn => Some(stored),
        }
    }
}

fn parity(line: &Bytes) -> u64 {
    (0..=TENTH).fold(0, |parity, chip| parity ^ line.word(chip))
}

/// Modulo x^64 + x^4 + x^3 + x + 1.
fn multiply(a: u64, b: u64) -> u64 {
    (0..u64::BITS)
        .rev()
        .fold(0, |product, bit| (product << 1) ^ ((product >> 63) * 0x1b) ^ ((b >> bit & 1) * a))
}

/// Distinct and of odd weight, so that two errors never look like one.
fn columns() -> impl Iterator<Item = u8> {
    let of_weight = |weight| (0..=u8::MAX).filter(move |column| column.count_ones() == weight);
    of_weight(3).chain(of_weight(5)).take(8 * TENTH)
}

/// A beat is one byte from each chip.
fn check_bits(line: &Bytes, beat: usize) -> u8 {
    let is_set = |bit: usize| line[bit / 8 * 8 + beat] >> (bit % 8) & 1 == 1;
    columns().enumerate().filter(|&(bit, _)| is_set(bit)).fold(0, |sum, (_, column)| sum ^ column)
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn line_with(taken: u32, random: &mut impl Rng) -> Bytes {
        let line =
            (0..NINTH).fold(Bytes::ZERO, |line, chip| line.with_word(chip, random.next_u64()));
        line.with_word(NINTH, random.next_u64() & !u64::MAX.unbounded_shl(taken))
    }

    fn damaged(line: Bytes, chip: usize, error: u64) -> Bytes {
        line.with_word(chip, line.word(chip) ^ error)
    }

    #[test]
    fn every_code_corrects_every_bit() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for taken in 0..=64 {
            let (code, line) = (Code::beside(taken), line_with(taken, &mut random));
            assert_eq!(code.decode(code.encode(line)), Some(line));
            for bit in 0..640 {
                let stored = damaged(code.encode(line), bit / 64, 1 << (bit % 64));
                assert_eq!(code.decode(stored), Some(line), "bit {bit} beside {taken}");
            }
        }
    }

    #[test]
    fn chipkill_corrects_any_chip_and_detects_any_two() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        for taken in [0, 28] {
            let (code, line) = (Code::beside(taken), line_with(taken, &mut random));
            for first in 0..=TENTH {
                let stored = damaged(code.encode(line), first, random.next_u64());
                assert_eq!(code.decode(stored), Some(line));
                for second in 0..first {
                    assert_eq!(code.decode(damaged(stored, second, random.next_u64())), None);
                }
            }
        }
    }

    #[test]
    fn sec_ded_detects_any_two_bits_of_a_beat() {
        let stored = Code::SecDed.encode(line_with(64, &mut Xoshiro256PlusPlus::seed_from_u64(3)));
        let flip = |line, bit: usize| damaged(line, bit / 8, 1 << (bit % 8));
        for (first, second) in
            (0..80).flat_map(|first| (0..first).map(move |second| (first, second)))
        {
            assert_eq!(Code::SecDed.decode(flip(flip(stored, first), second)), None);
        }
    }
}
