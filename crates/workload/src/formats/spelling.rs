//! The base of a trace's addresses, where its format leaves that open.

use std::collections::BTreeSet;

use crate::trace::{AddressBase, Fault, Fields, Reading};

/// So many different hex addresses would have a letter among them.
const MANY: usize = 64;
/// So many are not all the start of a line by chance.
const SEVERAL: usize = 8;

pub const UNKNOWN_BASE: &str = "may be decimal or hex, and the file does not show which; say it \
    with --set trace.address_base=decimal or hex";

/// During the trial it reads hex and gathers evidence.
#[derive(Default)]
pub struct Spelling {
    pub has_prefix: bool,
    /// Whether an address without `0x` had a letter.
    pub has_letters: bool,
    /// The first addresses of several digits that had neither.
    bare: BTreeSet<u64>,
    base: Base,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Base {
    #[default]
    OnTrial,
    Unknown,
    Hex,
    Decimal,
}

impl Spelling {
    /// For a format whose own tool reads hex. Only its name says that the file was meant for it.
    pub fn usually_hex(self, reading: &Reading) -> Self {
        let shown = if reading.format.is_some() { Base::Hex } else { Base::Unknown };
        self.settled(reading, shown, Base::Hex)
    }

    /// For a format without a tool of its own. The file may have `said` its base in words.
    pub fn usually_decimal(self, reading: &Reading, said: Option<AddressBase>) -> Self {
        let all_start_lines = self.bare.iter().all(|address| address % 64 == 0)
            && self.bare.iter().any(|address| ![0, 40, 80].contains(&(address % 100)));
        let is_shown = self.bare.len() >= if all_start_lines { SEVERAL } else { MANY };
        let shown = match said {
            Some(AddressBase::Hex) => Base::Hex,
            _ if is_shown || said.is_some() => Base::Decimal,
            _ => Base::Unknown,
        };
        let usual = if shown == Base::Hex { shown } else { Base::Decimal };
        self.settled(reading, shown, usual)
    }

    /// Whether to read an address without `0x` as hex.
    #[inline(always)]
    pub fn is_hex(&self) -> bool {
        self.base != Base::Decimal
    }

    /// Reads an address, which must not depend on a base that is unknown.
    #[inline(always)]
    pub fn address(&mut self, fields: &mut Fields, expected: &'static str) -> Result<u64, Fault> {
        if fields.at_hex_prefix() {
            self.has_prefix = true;
            return fields.hex_address(expected);
        }
        let address = fields.number(self.is_hex(), expected)?;
        let is_clear = self.note(fields.latest());
        if is_clear { Ok(address) } else { Err(fields.fault(UNKNOWN_BASE).unsettled()) }
    }

    /// False if the address depends on a base that is unknown.
    #[inline(always)]
    pub fn note(&mut self, address: &[u8]) -> bool {
        if matches!(self.base, Base::Hex | Base::Decimal) {
            return true;
        }
        if let [b'0', b'x' | b'X', ..] | [b'-', b'0', b'x' | b'X', ..] = address {
            self.has_prefix = true;
            return true;
        }
        self.has_letters || self.note_bare(address)
    }

    #[inline(never)]
    fn note_bare(&mut self, address: &[u8]) -> bool {
        self.has_letters = address.iter().any(u8::is_ascii_alphabetic);
        if self.has_letters || self.bare.len() == MANY {
            return true;
        }
        let digits = address.iter().filter(|byte| byte.is_ascii_digit());
        let value = digits
            .fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        let is_same_in_both = value < 10;
        self.bare.extend((!is_same_in_both).then_some(value));
        is_same_in_both || self.base == Base::OnTrial
    }

    fn settled(self, reading: &Reading, shown: Base, usual: Base) -> Self {
        let base = match reading.ask("trace.address_base").address_base {
            AddressBase::Decimal => Base::Decimal,
            AddressBase::Hex => Base::Hex,
            _ if self.has_letters => Base::Hex,
            AddressBase::Usual => usual,
            AddressBase::Auto => shown,
        };
        Self { base, ..Self::default() }
    }
}
