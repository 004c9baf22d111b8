//! Evidence of the base in which a trace's addresses are written.

use cipherline_base::Warning;

#[derive(Default, Clone, Copy)]
pub struct Spelling {
    pub has_prefix: bool,
    /// Whether an address without `0x` had a letter.
    pub has_letters: bool,
    /// Whether an address of several digits had neither.
    has_bare_digits: bool,
}

impl Spelling {
    /// Nothing seen yet, of a trace whose base is already decided.
    pub fn settled(is_hex: bool) -> Self {
        Self { has_letters: is_hex, ..Self::default() }
    }

    #[inline]
    pub fn note(&mut self, address: &[u8]) {
        if self.has_letters {
            return;
        }
        if let [b'0', b'x' | b'X', ..] | [b'-', b'0', b'x' | b'X', ..] = address {
            self.has_prefix = true;
        } else {
            self.has_letters = address.iter().any(u8::is_ascii_alphabetic);
            self.has_bare_digits |= address.get(1).is_some_and(u8::is_ascii_digit);
        }
    }

    /// States the assumption, if nothing in the file showed the base.
    pub fn warning(self, base: &str) -> Option<Warning> {
        let message = format!("addresses with neither 0x nor a letter were read as {base}");
        (self.has_bare_digits && !self.has_letters)
            .then_some(Warning { code: "base-assumed", message })
    }
}
