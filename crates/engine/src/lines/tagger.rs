//! The MAC of counter mode, as in SGX: a Galois-field dot product under a one-time mask.

use super::{MAC_WORD, PARITY_WORD, SIDEBAND_BITS, chipkill};
use crate::crypto::dot_product;
use crate::{Bytes, Cx, Fault, Keys, Line, Value, Verified, Work};

#[derive(Clone)]
pub(crate) struct Tagger {
    keys: [u64; 8],
    kept_bits: u64,
    /// The word that holds the tag. It covers the line's words before that one.
    tag_word: usize,
    has_parity: bool,
}

impl Tagger {
    pub fn new(keys: &Keys, bits: u32, tag_word: usize, has_parity: bool) -> Self {
        let key = Bytes::new([keys.bytes("dot-low"), keys.bytes("dot-high")].as_flattened());
        let keys = std::array::from_fn(|index| key.word(index));
        Self { keys, kept_bits: u64::MAX >> (64 - bits), tag_word, has_parity }
    }

    /// The length of a tag.
    pub fn bits(&self) -> u32 {
        self.kept_bits.count_ones()
    }

    /// The ECC bits that a sealed line needs for itself.
    pub fn sideband_bits(&self) -> u32 {
        match (self.has_parity, self.tag_word) {
            (true, _) => SIDEBAND_BITS,
            (false, MAC_WORD) => u64::BITS,
            (false, _) => 0,
        }
    }

    /// `body` with its tag under the mask in `pad`, and with its parity if that is kept beside it.
    pub fn sealed(&self, body: &Bytes, pad: &Bytes) -> Bytes {
        self.with_tag(body, self.digest(body), pad)
    }

    /// Whether `stored` carries the right tag.
    pub fn accepts(&self, stored: &Bytes, pad: &Bytes) -> bool {
        self.tag(self.digest(stored), pad) == stored.word(self.tag_word)
    }

    /// [`Tagger::sealed`] as steps.
    #[inline]
    pub fn seal(&self, cx: &mut Cx, body: Value, pad: Value) -> Value {
        let digested = self.digest_step(cx, body);
        cx.compute(Work::Xor, [digested, pad], |[digested, pad]| {
            self.with_tag(digested, digested.word(PARITY_WORD), pad)
        })
    }

    /// Checks a line whose tag is word `apart.1` of `apart.0`, or else within the line itself.
    #[inline]
    pub fn check(
        &self,
        cx: &mut Cx,
        line: Line,
        stored: Value,
        apart: Option<(Value, usize)>,
        pad: Value,
    ) -> Result<Verified, Fault> {
        let digested = self.digest_step(cx, stored);
        let expected = |digested: &Bytes, pad: &Bytes| self.tag(digested.word(PARITY_WORD), pad);
        match apart {
            None => cx.verify(line, Work::Xor, [digested, pad], |[digested, pad]| {
                expected(digested, pad) == digested.word(self.tag_word)
            }),
            Some((tags, word)) => {
                cx.verify(line, Work::Xor, [tags, digested, pad], |[tags, digested, pad]| {
                    expected(digested, pad) == tags.word(word)
                })
            }
        }
    }

    /// After a failed check, rebuilds each chip in turn from word `parity.1` of `parity.0`.
    #[cold]
    pub fn repair(
        &self,
        cx: &mut Cx,
        line: Line,
        stored: Value,
        parity: (Value, usize),
        pad: Value,
    ) -> Result<(Value, Verified), Fault> {
        let repaired =
            cx.compute(Work::DotProduct, [stored, parity.0, pad], |[stored, parities, pad]| {
                let trials = chipkill::trials(stored, parities.word(parity.1));
                chipkill::unique(trials.filter(|trial| self.accepts(trial, pad))).unwrap_or(*stored)
            });
        let checked = self.check(cx, line, repaired, None, pad)?;
        cx.count_repair();
        Ok((repaired, checked))
    }

    /// The line with its digest in place of its parity. It need not wait for the mask.
    #[inline]
    fn digest_step(&self, cx: &mut Cx, body: Value) -> Value {
        cx.compute(Work::DotProduct, [body], |[body]| {
            body.with_word(PARITY_WORD, self.digest(body))
        })
    }

    #[inline]
    fn digest(&self, body: &Bytes) -> u64 {
        let words: [u64; 8] = std::array::from_fn(|index| body.word(index));
        dot_product(&words[..self.tag_word], &self.keys)
    }

    #[inline]
    fn tag(&self, digest: u64, pad: &Bytes) -> u64 {
        (digest ^ pad.word(MAC_WORD)) & self.kept_bits
    }

    fn with_tag(&self, body: &Bytes, digest: u64, pad: &Bytes) -> Bytes {
        let tagged = Bytes::new(body.line()).with_word(self.tag_word, self.tag(digest, pad));
        tagged.with_word(PARITY_WORD, if self.has_parity { chipkill::parity(&tagged) } else { 0 })
    }
}
