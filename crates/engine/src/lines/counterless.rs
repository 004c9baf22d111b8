//! Encryption without counters, as in Intel TME and TDX: XTS, and optionally a SHA-3 MAC.
//!
//! The XTS data unit is a line and its sequence number is the line's number.

use super::MAC_WORD;
use crate::crypto::{Sha3Mac, Xts};
use crate::{Bytes, Cx, Fault, Keys, Line, Value, Verified, Work};

/// What the MAC covers besides address and ciphertext: Counter-light's mark of this mode.
const CONTEXT: u64 = u32::MAX as u64;

#[derive(Clone)]
pub(crate) struct Counterless {
    xts: Xts,
    mac: Option<(Sha3Mac, u64)>,
}

impl Counterless {
    /// Under the keys `name-data`, `name-tweak` and `name-mac`.
    pub fn new(keys: &Keys, name: &str, mac_bits: Option<u32>) -> Self {
        let mac =
            |bits| (Sha3Mac::new(keys.bytes(&format!("{name}-mac"))), u64::MAX >> (64 - bits));
        Self { xts: keys.xts(name), mac: mac_bits.map(mac) }
    }

    /// The address-only half of the work, which overlaps the fetch.
    #[inline]
    pub fn tweak(&self, cx: &mut Cx, line: Line) -> Value {
        self.tweak_after(cx, Value::NOTHING, line)
    }

    #[inline]
    pub fn tweak_after(&self, cx: &mut Cx, start: Value, line: Line) -> Value {
        cx.compute(Work::Aes(1), [start], |_| self.xts.tweak(line.0.into()))
    }

    #[inline]
    pub fn decrypt(&self, cx: &mut Cx, stored: Value, tweak: Value) -> Value {
        cx.compute(Work::Aes(4), [stored, tweak], |[stored, tweak]| self.xts.decrypt(stored, tweak))
    }

    #[inline]
    pub fn check(&self, cx: &mut Cx, line: Line, stored: Value) -> Result<Verified, Fault> {
        if self.mac.is_none() {
            return Ok(Verified::UNCHECKED);
        }
        cx.verify(line, Work::Hashes(1), [stored], |[stored]| self.accepts(line, stored))
    }

    /// Encrypts a line and puts its MAC in the sideband.
    #[inline]
    pub fn seal(&self, cx: &mut Cx, line: Line, plain: Value) -> Value {
        let tweak = self.tweak(cx, line);
        let body = cx
            .compute(Work::Aes(4), [plain, tweak], |[plain, tweak]| self.xts.encrypt(plain, tweak));
        if self.mac.is_none() {
            return body;
        }
        cx.compute(Work::Hashes(1), [body], |[body]| self.tagged(line, body))
    }

    /// What [`Counterless::seal`] makes of a line of zeros.
    pub fn sealed_zeros(&self, line: Line) -> Bytes {
        self.tagged(line, &self.xts.encrypt(&Bytes::ZERO, &self.xts.tweak(line.0.into())))
    }

    pub fn accepts(&self, line: Line, stored: &Bytes) -> bool {
        self.tagged(line, stored).word(MAC_WORD) == stored.word(MAC_WORD)
    }

    fn tagged(&self, line: Line, body: &Bytes) -> Bytes {
        let tag = |(mac, kept): &(Sha3Mac, u64)| mac.of_line(line, CONTEXT, body).word(0) & kept;
        body.with_word(MAC_WORD, self.mac.as_ref().map_or(0, tag))
    }
}
