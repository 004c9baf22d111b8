//! Quantities as types, and their written forms.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::str::FromStr;

/// A physical byte address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $notation:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $notation.parse(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                $notation.write(self.0, f)
            }
        }
    };
}

quantity!(
    /// A time or a duration in picoseconds, written like `15ns`.
    Picos, TIME
);
quantity!(
    /// A number of bytes, written like `128KiB`. As in data sheets, `KB` means `KiB`.
    Size, SIZE
);
quantity!(
    /// A number of things, written like `200M`.
    Count, COUNT
);
quantity!(
    /// A frequency, written like `3.2GHz`.
    Hertz, FREQUENCY
);

impl Picos {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// Later than every event.
    pub const NEVER: Self = Self(u64::MAX);

    /// The same time in nanoseconds.
    pub fn as_ns(self) -> f64 {
        self.0 as f64 / 1e3
    }
}

impl Add for Picos {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Picos {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Picos {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u64> for Picos {
    type Output = Self;

    #[inline]
    fn mul(self, factor: u64) -> Self {
        Self(self.0 * factor)
    }
}

struct Notation {
    expected: &'static str,
    grain: &'static str,
    /// Units for reading and writing, in rising order.
    units: &'static [(&'static str, u64)],
    /// Units for reading only.
    aliases: &'static [(&'static str, u64)],
    /// Whether `3.2GHz` is preferred to `3200MHz`.
    writes_decimals: bool,
}

const TIME: Notation = Notation {
    expected: "a time with a unit, such as 15ns",
    grain: "a whole number of picoseconds",
    units: &[("ps", 1), ("ns", 1_000), ("us", 1_000_000), ("ms", 1_000_000_000)],
    aliases: &[("µs", 1_000_000), ("μs", 1_000_000), ("s", 1_000_000_000_000)],
    writes_decimals: true,
};

const SIZE: Notation = Notation {
    expected: "a size such as 128KiB",
    grain: "a whole number of bytes",
    units: &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)],
    aliases: &[
        ("", 1),
        ("K", 1 << 10),
        ("KB", 1 << 10),
        ("M", 1 << 20),
        ("MB", 1 << 20),
        ("G", 1 << 30),
        ("GB", 1 << 30),
        ("T", 1 << 40),
        ("TB", 1 << 40),
    ],
    writes_decimals: false,
};

const COUNT: Notation = Notation {
    expected: "a whole number such as 16 or 200M",
    grain: "a whole number",
    units: &[("", 1), ("K", 1_000), ("M", 1_000_000), ("G", 1_000_000_000)],
    aliases: &[("T", 1_000_000_000_000)],
    writes_decimals: false,
};

const FREQUENCY: Notation = Notation {
    expected: "a frequency with a unit, such as 3.2GHz",
    grain: "a whole number of hertz",
    units: &[("Hz", 1), ("kHz", 1_000), ("MHz", 1_000_000), ("GHz", 1_000_000_000)],
    aliases: &[],
    writes_decimals: true,
};

impl Notation {
    fn parse(&self, text: &str) -> Result<u64, String> {
        let malformed = || format!("expected {}, got {text:?}", self.expected);
        let too_large = || format!("{text:?} is too large");
        let plain = text.trim().replace('_', "");
        if plain.starts_with('-') {
            return Err(format!("{text:?} is negative; expected {}", self.expected));
        }
        let (number, unit) = plain.split_at(plain.trim_end_matches(char::is_alphabetic).len());
        let (digits, exponent) = decimal(number.trim_end()).ok_or_else(malformed)?;
        let mut units = self.units.iter().chain(self.aliases);
        let scale = match units.find(|(name, _)| name.eq_ignore_ascii_case(unit)) {
            Some(&(_, scale)) => scale,
            None if unit.is_empty() && digits == 0 => 1,
            None => return Err(malformed()),
        };
        let scaled = digits.checked_mul(scale.into()).ok_or_else(too_large)?;
        let power = 10u128.checked_pow(exponent.unsigned_abs()).ok_or_else(malformed)?;
        if exponent < 0 && !scaled.is_multiple_of(power) {
            return Err(format!("{text:?} is not {}", self.grain));
        }
        let value = if exponent < 0 { Some(scaled / power) } else { scaled.checked_mul(power) };
        value.and_then(|value| value.try_into().ok()).ok_or_else(too_large)
    }

    fn write(&self, value: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fits =
            |scale: u64| value >= scale && (self.writes_decimals || value.is_multiple_of(scale));
        let &(unit, scale) = self.units.iter().rfind(|unit| fits(unit.1)).unwrap_or(&self.units[0]);
        let fraction = format!(".{:01$}", value % scale, scale.ilog10() as usize);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        write!(f, "{}{fraction}{unit}", value / scale)
    }
}

/// Reads `1.5e3` exactly, as the digits 15 and the power of ten 2.
fn decimal(number: &str) -> Option<(u128, i32)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}").parse().ok()?;
    let exponent = i32::from(exponent.parse::<i8>().ok()?) - i32::try_from(fraction.len()).ok()?;
    Some((digits, exponent))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quantities_are_read_in_their_units() {
        assert_eq!("13.75 ns".parse(), Ok(Picos(13_750)));
        assert_eq!("0".parse(), Ok(Picos(0)));
        assert_eq!("128KiB".parse(), Ok(Size(128 * 1024)));
        assert_eq!("1.5mb".parse(), Ok(Size(3 << 19)));
        assert_eq!("25G".parse(), Ok(Count(25_000_000_000)));
        assert_eq!("1e6".parse(), Ok(Count(1_000_000)));
        assert_eq!("3.2GHz".parse(), Ok(Hertz(3_200_000_000)));
    }

    #[test]
    fn doubtful_quantities_are_refused_with_the_cause() {
        assert!("15".parse::<Picos>().unwrap_err().contains("with a unit"));
        assert!("0.1ps".parse::<Picos>().unwrap_err().contains("whole number"));
        assert!("-1KiB".parse::<Size>().unwrap_err().contains("negative"));
        assert!("1e30".parse::<Count>().unwrap_err().contains("too large"));
        assert!("1,5M".parse::<Count>().is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn written_quantities_read_back(digits: u64, shift in 0..64u32) {
            let value = digits >> shift;
            prop_assert_eq!(Picos(value).to_string().parse(), Ok(Picos(value)));
            prop_assert_eq!(Size(digits << shift).to_string().parse(), Ok(Size(digits << shift)));
            prop_assert_eq!(Count(value).to_string().parse(), Ok(Count(value)));
            prop_assert_eq!(Hertz(value).to_string().parse(), Ok(Hertz(value)));
        }

        #[test]
        fn any_text_is_read_or_quoted_in_the_error(text in "[0-9eE._+ µKMGiB-]{0,45}") {
            if let Err(message) = text.parse::<Size>() {
                let quoted = format!("{text:?}");
                prop_assert!(message.contains(&quoted));
            }
        }
    }
}
