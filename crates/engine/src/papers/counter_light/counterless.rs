//! A line without a counter, as in Intel TDX: XTS and a SHA-3 MAC.

use crate::blocks::macs::{MAC_WORD, Tagger, binding, sha3};
use crate::{Bytes, Cx, Fault, Keys, Line, Value, Verified, Work, Xts};

pub(super) struct Counterless {
    xts: Xts,
    tagger: Tagger,
}

impl Counterless {
    /// Under the keys `name-data`, `name-tweak` and `name-mac`.
    pub fn new(keys: &Keys, name: &str, mac_bits: u32) -> Self {
        let mac = sha3::keyed(keys, &format!("{name}-mac"));
        Self { xts: keys.xts(name), tagger: Tagger::new(mac, mac_bits, MAC_WORD, false) }
    }

    /// The address-only half of the work, which overlaps the fetch.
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
        cx.verify(line, Work::Hashes(1), [stored], |[stored]| self.accepts(line, stored))
    }

    /// Encrypts a line and puts its MAC in the sideband.
    #[inline]
    pub fn seal(&self, cx: &mut Cx, line: Line, plain: Value) -> Value {
        let tweak = self.tweak_after(cx, Value::NOTHING, line);
        let body = cx
            .compute(Work::Aes(4), [plain, tweak], |[plain, tweak]| self.xts.encrypt(plain, tweak));
        cx.compute(Work::Hashes(1), [body], |[body]| self.tagger.sealed(body, &binding(line, None)))
    }

    /// What [`Counterless::seal`] makes of a line of zeros.
    pub fn sealed_zeros(&self, line: Line) -> Bytes {
        let body = self.xts.encrypt(&Bytes::ZERO, &self.xts.tweak(line.0.into()));
        self.tagger.sealed(&body, &binding(line, None))
    }

    pub fn accepts(&self, line: Line, stored: &Bytes) -> bool {
        self.tagger.accepts(stored, &binding(line, None))
    }
}
