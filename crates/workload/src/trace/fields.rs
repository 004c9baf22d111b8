//! A cursor over the blank-separated fields of text lines. It allocates only to word a fault.

use cipherline_base::Warning;

use super::digits::{leading_decimal, leading_hex};

/// A field that is not what the format expects.
#[derive(Debug, Clone, Copy)]
pub struct Fault {
    expected: &'static str,
    at: usize,
    /// Of the part that is blamed, if blanks do not end it.
    length: u16,
    /// Whether the field is sound, and `expected` says what the user must tell of it.
    pub is_unsettled: bool,
}

/// Whole lines of text, read field by field. Between calls it stands at a field or a line's end.
pub struct Fields<'a> {
    text: &'a [u8],
    at: usize,
    latest_field: usize,
    /// Whether the format took the line for no entry, such as a header.
    pub(super) is_ignored: bool,
    /// Lines that ended in fields that the format does not explain.
    pub(super) loose_lines: u64,
    doubts: &'a mut Vec<Warning>,
}

impl Fault {
    #[inline(always)]
    fn new(expected: &'static str, at: usize) -> Self {
        Self { expected, at, length: 0, is_unsettled: false }
    }

    /// Makes its text say what the field leaves open, and which setting settles that.
    pub fn unsettled(self) -> Self {
        Self { is_unsettled: true, ..self }
    }

    /// Of two formats that fail on a line, the one that got further is the likelier.
    pub(super) fn offset(self) -> usize {
        self.at
    }
}

impl<'a> Fields<'a> {
    pub(super) fn new(text: &'a [u8], doubts: &'a mut Vec<Warning>) -> Self {
        Self { text, at: 0, latest_field: 0, is_ignored: false, loose_lines: 0, doubts }
    }

    /// Reads a decimal number. `expected` names it in a fault.
    #[inline(always)]
    pub fn decimal(&mut self, expected: &'static str) -> Result<u64, Fault> {
        self.latest_field = self.at;
        let value = self.decimal_digits();
        self.finish(value, expected)
    }

    /// Reads a hex address, with or without `0x`. A negative one wraps.
    #[inline(always)]
    pub fn hex_address(&mut self, expected: &'static str) -> Result<u64, Fault> {
        let negative = self.sign();
        self.skip_hex_prefix();
        let value = self.hex_digits();
        self.finish(value.map(|value| wrap(value, negative)), expected)
    }

    /// Reads a number that is hex after `0x`, and otherwise only if `is_hex`. A negative one wraps.
    #[inline(always)]
    pub fn number(&mut self, is_hex: bool, expected: &'static str) -> Result<u64, Fault> {
        let negative = self.sign();
        let is_hex = self.skip_hex_prefix() || is_hex;
        let value = if is_hex { self.hex_digits() } else { self.decimal_digits() };
        self.finish(value.map(|value| wrap(value, negative)), expected)
    }

    /// Reads a decimal number up to `most`.
    #[inline(always)]
    pub fn decimal_up_to(&mut self, most: u64, expected: &'static str) -> Result<u64, Fault> {
        let value = self.decimal(expected)?;
        if value > most { Err(self.fault(expected)) } else { Ok(value) }
    }

    /// Passes `text` if it comes next.
    #[inline(always)]
    pub fn skip(&mut self, text: &str) -> bool {
        let found = self.text[self.at..].starts_with(text.as_bytes());
        if found {
            self.at += text.len();
            self.skip_blanks();
        }
        found
    }

    /// Passes punctuation that must come next.
    #[inline(always)]
    pub fn mark(&mut self, mark: &str, expected: &'static str) -> Result<(), Fault> {
        if self.skip(mark) { Ok(()) } else { Err(Fault::new(expected, self.at)) }
    }

    /// Fails if `mark` comes next.
    #[inline(always)]
    pub fn refuse(&self, mark: &str, expected: &'static str) -> Result<(), Fault> {
        let is_next = self.text[self.at..].starts_with(mark.as_bytes());
        if is_next { Err(Fault::new(expected, self.at)) } else { Ok(()) }
    }

    /// Takes the unexplained rest of the line, which must not be the tail of the last field.
    #[inline]
    pub fn rest(&mut self) -> Result<&'a [u8], Fault> {
        if self.at_end() {
            return Ok(&[]);
        }
        if self.at_mark() && self.at > 0 && self.text[self.at - 1].is_ascii_alphanumeric() {
            return Err(Fault::new("a blank", self.at));
        }
        self.loose_lines += 1;
        Ok(self.whole_line())
    }

    /// Reads hex digits of any length, with or without `0x`.
    #[inline]
    pub fn hex_data(&mut self) -> Result<&'a [u8], Fault> {
        self.latest_field = self.at;
        self.skip_hex_prefix();
        let rest = &self.text[self.at..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        self.at += length;
        self.finish((length > 0).then_some(&rest[..length]), "hex data")
    }

    #[inline(always)]
    pub fn at_hex_prefix(&self) -> bool {
        self.peek(0) == b'0' && self.peek(1) | 0x20 == b'x'
    }

    #[inline(always)]
    pub fn at_digit(&self) -> bool {
        self.peek(0).is_ascii_digit()
    }

    /// Takes all that is left of the line, comments included.
    #[inline]
    pub fn whole_line(&mut self) -> &'a [u8] {
        (self.latest_field, self.at) = (self.at, self.line_end(self.at));
        self.latest()
    }

    /// Passes the rest of a line that is no entry.
    pub fn ignore_line(&mut self) {
        (self.at, self.is_ignored) = (self.line_end(self.at), true);
    }

    /// The text of the field that was read last, and the blanks after it.
    #[inline(always)]
    pub fn latest(&self) -> &'a [u8] {
        &self.text[self.latest_field..self.at]
    }

    /// Blames a `part` of the text that was read last.
    pub fn fault_in(&self, part: &[u8], expected: &'static str) -> Fault {
        let offset = memchr::memmem::find(self.latest(), part).filter(|_| !part.is_empty());
        let at = offset.map_or(self.at, |offset| self.latest_field + offset);
        Fault { length: offset.map_or(0, |_| part.len() as u16), ..Fault::new(expected, at) }
    }

    /// Reads an address as C does: decimal, hex after `0x`, octal after `0`. A negative one wraps.
    #[inline(always)]
    pub fn c_address(&mut self, expected: &'static str) -> Result<u64, Fault> {
        let negative = self.sign();
        let value = if self.peek(0) != b'0' {
            self.decimal_digits()
        } else if self.skip_hex_prefix() {
            self.hex_digits()
        } else {
            if self.peek(1).is_ascii_digit() {
                self.doubt("octal-address", "addresses with a leading 0 were read as octal");
            }
            self.digits::<8>()
        };
        if negative && value == Some(1) {
            self.doubt("address-minus-one", "-1 was read as the last address, not as no access");
        }
        self.finish(value.map(|value| wrap(value, negative)), expected)
    }

    /// Reads one of `words`, in any letter case, and gives its meaning.
    #[inline(always)]
    pub fn word<T: Copy>(
        &mut self,
        words: &[(&str, T)],
        expected: &'static str,
    ) -> Result<T, Fault> {
        self.latest_field = self.at;
        for &(word, meaning) in words {
            if self.text[self.at..].starts_with(word.as_bytes()) && self.peek(word.len()) == b' ' {
                self.at += word.len();
                return self.finish(Some(meaning), expected);
            }
        }
        while self.peek(0).is_ascii_alphanumeric() || self.peek(0) == b'_' {
            self.at += 1;
        }
        let field = &self.text[self.latest_field..self.at];
        let found = words.iter().find(|(word, _)| field.eq_ignore_ascii_case(word.as_bytes()));
        self.finish(found.map(|&(_, meaning)| meaning), expected)
    }

    /// Whether nothing but a comment is left of the line.
    #[inline(always)]
    pub fn at_end(&self) -> bool {
        match self.peek(0) {
            b'\n' | b'\r' | b'#' | END_OF_DOS_FILE => true,
            b'/' => self.peek(1) == b'/',
            _ => false,
        }
    }

    /// Blames the field that was read last.
    #[inline(always)]
    pub fn fault(&self, expected: &'static str) -> Fault {
        Fault::new(expected, self.latest_field)
    }

    /// Moves to the first field of a line. False if there is no line left.
    #[inline(always)]
    pub(super) fn start_line(&mut self) -> bool {
        // Files that were joined with `cat` have their byte-order marks on later lines too.
        if self.peek(0) == 0xef && self.text[self.at..].starts_with("\u{feff}".as_bytes()) {
            self.at += 3;
        }
        self.skip_blanks();
        self.is_ignored = false;
        self.at < self.text.len()
    }

    #[inline(always)]
    pub(super) fn require_end(&self) -> Result<(), Fault> {
        if self.at_end() { Ok(()) } else { Err(Fault::new(NO_MORE, self.at)) }
    }

    /// Moves past the line's end, which is LF, CR LF or CR.
    #[inline(always)]
    pub(super) fn leave_line(&mut self) {
        if self.peek(0) != b'\n' {
            self.at = self.line_end(self.at);
            self.at += usize::from(self.peek(0) == b'\r' && self.peek(1) == b'\n');
        }
        self.at += 1;
    }

    pub(super) fn offset(&self) -> usize {
        self.at.min(self.text.len())
    }

    /// The rest of the line from `start`.
    pub(super) fn line_from(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.line_end(start)]
    }

    pub(super) fn explain(&self, fault: Fault) -> String {
        let rest = self.line_from(fault.at);
        let field = match fault.length {
            0 => rest.split(u8::is_ascii_whitespace).next().unwrap_or(rest),
            length => &rest[..length.into()],
        };
        if fault.is_unsettled {
            return format!("{} {}", quote(field), fault.expected);
        }
        let digits = field.strip_prefix(b"0x").unwrap_or(field);
        let found = if field.is_empty() {
            "the end of the line".to_owned()
        } else if fault.expected != NO_MORE
            && digits.len() > 16
            && digits.iter().all(u8::is_ascii_hexdigit)
        {
            format!("{}, which is too large", quote(field))
        } else {
            quote(field)
        };
        format!("expected {}, found {found}", fault.expected)
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text[from..]).map_or(self.text.len(), |at| from + at)
    }

    #[inline(always)]
    fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        loop {
            match self.peek(0) {
                b' ' | b'\t' => self.at += 1,
                // A no-break space, as in text pasted from a web page.
                0xc2 if self.peek(1) == 0xa0 => self.at += 2,
                _ => return,
            }
        }
    }

    #[inline(always)]
    fn sign(&mut self) -> bool {
        self.latest_field = self.at;
        let negative = self.peek(0) == b'-';
        if negative {
            self.at += 1;
        }
        negative
    }

    #[inline(always)]
    fn skip_hex_prefix(&mut self) -> bool {
        let found = self.at_hex_prefix();
        if found {
            self.at += 2;
        }
        found
    }

    /// Accepts `value` if its field ends here, and moves to the next.
    #[inline(always)]
    fn finish<T>(&mut self, value: Option<T>, expected: &'static str) -> Result<T, Fault> {
        let end = self.at;
        // Nearly every field ends in one blank or the line's end.
        if let (Some(&[after, next]), true) = (self.text[end..].first_chunk(), value.is_some())
            && (after == b'\n') | (after == b' ') & next.is_ascii_graphic()
        {
            self.at += usize::from(after == b' ');
            return value.ok_or(self.fault(expected));
        }
        self.skip_blanks();
        value
            .filter(|_| self.at > end || self.at_end() || self.at_mark())
            .ok_or(self.fault(expected))
    }

    #[inline(always)]
    fn at_mark(&self) -> bool {
        matches!(self.peek(0), b':' | b',' | b';' | b')')
    }

    /// Reads digits one by one. None if there are none, or on overflow.
    #[inline(always)]
    fn digits<const BASE: u64>(&mut self) -> Option<u64> {
        let (start, mut value) = (self.at, 0u64);
        while let Some(digit) = char::from(self.peek(0)).to_digit(BASE as u32) {
            value = value.checked_mul(BASE)?.checked_add(digit.into())?;
            self.at += 1;
        }
        (self.at > start).then_some(value)
    }

    /// Reads up to 15 decimal digits eight at a time, and anything else one by one.
    #[inline(always)]
    fn decimal_digits(&mut self) -> Option<u64> {
        const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
        if let Some(&bytes) = self.text[self.at..].first_chunk() {
            let bytes = u128::from_le_bytes(bytes);
            let (high, count) = leading_decimal(bytes as u64);
            if count < 8 {
                self.at += count;
                return (count > 0).then_some(high);
            }
            let (low, count) = leading_decimal((bytes >> 64) as u64);
            if count < 8 {
                self.at += 8 + count;
                return Some(high * POWERS[count] + low);
            }
        }
        self.digits::<10>()
    }

    /// Reads up to 15 hex digits eight at a time, and anything else one by one.
    #[inline(always)]
    fn hex_digits(&mut self) -> Option<u64> {
        if let Some(&bytes) = self.text[self.at..].first_chunk() {
            let bytes = u128::from_le_bytes(bytes);
            let (high, count) = leading_hex(bytes as u64);
            // Without a branch on the length, which random addresses would defeat.
            let (low, more) = leading_hex((bytes >> 64) as u64 * (count / 8) as u64);
            if more < 8 {
                self.at += count + more;
                return (count > 0).then_some(high << (4 * more) | low);
            }
        }
        self.digits::<16>()
    }

    #[cold]
    fn doubt(&mut self, code: &'static str, message: &str) {
        if self.doubts.iter().all(|doubt| doubt.code != code) {
            self.doubts.push(Warning { code, message: format!("{message}, as in Ramulator 1") });
        }
    }
}

const NO_MORE: &str = "no more fields";
const END_OF_DOS_FILE: u8 = 0x1a;

/// The start of `text` in quotes, safe to print.
pub(super) fn quote(text: &[u8]) -> String {
    const SHOWN: usize = 48;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{shown:?}{}", if text.len() > SHOWN { "..." } else { "" })
}

#[inline(always)]
fn wrap(value: u64, negative: bool) -> u64 {
    if negative { value.wrapping_neg() } else { value }
}
