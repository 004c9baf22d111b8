//! Parity in lines of its own, behind a cache that gathers writes (ITESP, ISCA 2020).
//!
//! A parity word never depends on its old value, so nothing is read: an evicted line is written
//! under a mask of the words that changed.

use cipherline_base::{Archive, Result, Saved, SetAssociative, Size, saved, section};

use super::chipkill;
use crate::kernel::metadata_cache::sets_of;
use crate::{Cx, Held, LINE_BYTES, Line, Traffic, Value, Work};

section! {
    pub(crate) struct ParitySettings in "parity_cache" {
        /// Capacity of the cache that gathers parity writes. With 0, each data write costs one.
        size: Size = "16KiB", "0B" ..= "256MiB";
        /// Lines in each of its sets.
        ways: usize = "8", "1" ..= "4194304";
    }
}

#[derive(Default)]
struct Gathered {
    contents: Held,
    /// The bytes that hold parity.
    mask: u64,
}

saved!(Gathered { contents, mask });

pub(super) struct ParityCache(Option<SetAssociative<Gathered>>);

impl Saved for ParityCache {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.iter_mut().for_each(|cache| cache.exchange(archive));
    }
}

impl ParityCache {
    pub fn new(settings: Option<&ParitySettings>) -> Result<Self> {
        let sets = |it: &ParitySettings| sets_of("parity_cache.size", it.size, it.ways);
        Ok(Self(settings.filter(|it| it.size.0 > 0).map(sets).transpose()?))
    }

    pub fn size(&self) -> Size {
        Size(self.0.as_ref().map_or(0, |sets| sets.capacity() * LINE_BYTES) as u64)
    }

    /// Records the parity of `sealed` as word `word` of `line`.
    pub fn write(&mut self, cx: &mut Cx, line: Line, word: usize, sealed: Value) {
        let update = |cx: &mut Cx, old| {
            cx.compute(Work::Wires, [old, sealed], |[old, sealed]| {
                old.with_word(word, chipkill::parity(sealed))
            })
        };
        let Some(sets) = &mut self.0 else {
            let alone = update(cx, Value::NOTHING);
            cx.store_masked(line.into(), Traffic::Other, alone, mask_of(word));
            return;
        };
        let way = sets.touch(line.0).unwrap_or_else(|| {
            let (way, victim) = sets.insert(line.0, Gathered::default());
            victim.into_iter().for_each(|victim| write_back(cx, victim));
            way
        });
        let old = cx.recall(&sets[way].contents);
        let new = update(cx, old);
        cx.hold(new, &mut sets[way].contents);
        sets[way].mask |= mask_of(word);
    }

    /// A line whose word `word` is the current parity.
    pub fn read(&mut self, cx: &mut Cx, start: Value, line: Line, word: usize) -> Value {
        let gathered = self.0.as_ref().and_then(|sets| Some(&sets[sets.peek(line.0)?]));
        match gathered {
            Some(gathered) if gathered.mask & mask_of(word) != 0 => cx.recall(&gathered.contents),
            _ => cx.fetch_after(start, line, Traffic::Other),
        }
    }

    pub fn flush(&mut self, cx: &mut Cx) {
        self.0.iter_mut().flat_map(SetAssociative::drain).for_each(|line| write_back(cx, line));
    }
}

fn write_back(cx: &mut Cx, (key, gathered): (u64, Gathered)) {
    let contents = cx.recall(&gathered.contents);
    cx.store_masked(Line(key).into(), Traffic::Other, contents, gathered.mask);
}

fn mask_of(word: usize) -> u64 {
    0xff << (8 * word)
}
