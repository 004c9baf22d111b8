//! Reads up to eight digits at once, from the bytes of a little-endian word.

/// A 1 in each byte.
const EACH: u64 = u64::MAX / 255;
const TOP_BITS: u64 = EACH * 0x80;

/// The value and the number of the decimal digits with which `bytes` start.
#[inline(always)]
pub fn leading_decimal(bytes: u64) -> (u64, usize) {
    combine::<10>(bytes & (EACH * 0x0f), within(bytes, b'0', b'9'))
}

/// The value and the number of the hex digits with which `bytes` start.
#[inline(always)]
pub fn leading_hex(bytes: u64) -> (u64, usize) {
    let letters = within(bytes | (EACH * 0x20), b'a', b'f');
    combine::<16>((bytes & (EACH * 0x0f)) + (letters >> 7) * 9, within(bytes, b'0', b'9') | letters)
}

/// Sets the top bit of each byte that lies in an ASCII range.
#[inline(always)]
fn within(bytes: u64, least: u8, most: u8) -> u64 {
    let reaches = |bound: u8| (bytes & !TOP_BITS) + EACH * u64::from(0x80 - bound);
    reaches(least) & !reaches(most + 1) & !bytes & TOP_BITS
}

/// Joins the leading `digits` that are marked as valid: in pairs, then fours, then all.
#[inline(always)]
fn combine<const BASE: u64>(digits: u64, valid: u64) -> (u64, usize) {
    let count = (valid ^ TOP_BITS).trailing_zeros() / 8;
    let digits = digits.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(BASE) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(BASE.pow(2)) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours & 0xffff) * BASE.pow(4) + (fours >> 32), count as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_in_any_place_is_read_as_the_standard_library_reads_it() {
        let readers =
            [(leading_decimal as fn(_) -> _, 10, b"90817263"), (leading_hex, 16, b"fF9a0Ac7")];
        for (read, base, digits) in readers {
            for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
                let mut bytes = *digits;
                bytes[place] = byte;
                let digits = bytes.iter().map_while(|&byte| char::from(byte).to_digit(base));
                let value = digits.clone().fold(0, |value, digit| value * base + digit);
                assert_eq!(read(u64::from_le_bytes(bytes)), (value.into(), digits.count()));
            }
        }
    }
}
