//! The bits that say, for each line, whether it is stored raw and whether its copy of the counter
//! is stale. They lie in untrusted memory in the tree's order of lines, behind a cache.

use std::ops::Range;

use cipherline_base::{Result, SetAssociative, Size, saved};

use super::settings::CompressionSettings;
use crate::blocks::layouts::shuffling_mask;
use crate::kernel::metadata_cache::sets_of;
use crate::{Cx, LINE_BYTES, Line, Moment, Node, Profile, Traffic, Value, share};

pub(super) struct Table {
    first: Line,
    /// Lines that one table line covers: 512, or 256 where its upper half holds stale bits.
    covered: u64,
    /// Table lines for one tree.
    length: u64,
    cache: SetAssociative<Entry>,
    lookups: u64,
    misses: u64,
}

saved!(Table { cache; skip first, covered, length, lookups, misses });

#[derive(Default)]
struct Entry {
    bits: Node,
    arrived: Moment,
    is_dirty: bool,
}

saved!(Entry { bits, arrived, is_dirty });

#[derive(Clone, Copy)]
pub(super) struct Status {
    pub is_raw: bool,
    pub is_stale: bool,
    pub known: Value,
}

impl Table {
    pub fn new(settings: &CompressionSettings, first: Line, positions: u64) -> Result<Self> {
        let cache = sets_of("compression.cache_size", settings.cache_size, settings.cache_ways)?;
        let covered = if settings.fresh_copies { 256 } else { 512 };
        Ok(Self {
            first,
            covered,
            length: positions.div_ceil(covered),
            cache,
            lookups: 0,
            misses: 0,
        })
    }

    #[inline]
    pub fn read(&mut self, cx: &mut Cx, start: Value, position: u64) -> Status {
        let (bit, has_stale_bits) = ((position & (self.covered - 1)) as usize, self.covered == 256);
        let entry = self.load(cx, start, position);
        let is_stale = has_stale_bits && entry.bits.field(256 + bit, 1) == 1;
        Status {
            is_raw: entry.bits.field(bit, 1) == 1,
            is_stale,
            known: cx.after(start, entry.arrived),
        }
    }

    /// Records how a line was just stored; any copy in it is fresh. Returns when that is recorded.
    #[inline]
    pub fn write(&mut self, cx: &mut Cx, position: u64, is_raw: bool) -> Moment {
        let (bit, has_stale_bits) = ((position & (self.covered - 1)) as usize, self.covered == 256);
        let entry = self.load(cx, Value::NOTHING, position);
        entry.set(bit, is_raw);
        if has_stale_bits {
            entry.set(256 + bit, false);
        }
        entry.arrived
    }

    pub fn mark_stale(&mut self, cx: &mut Cx, positions: Range<u64>) {
        for first in
            positions.clone().filter(|&position| position == positions.start || position % 256 == 0)
        {
            let entry = self.load(cx, Value::NOTHING, first);
            (first..positions.end.min((first | 255) + 1))
                .for_each(|position| entry.set(256 + position as usize % 256, true));
        }
    }

    pub fn flush(&mut self, cx: &mut Cx) {
        self.cache.drain().for_each(|victim| write_back(cx, victim));
    }

    pub fn describe(&self, lines: u64, profile: &mut Profile) {
        profile
            .dram
            .push(("compression_bits", Size(lines.div_ceil(self.covered) * LINE_BYTES as u64)));
        profile
            .on_chip
            .push(("compression_cache", Size((self.cache.capacity() * LINE_BYTES) as u64)));
    }

    pub fn hit_rate(&self) -> Option<f64> {
        share(self.lookups - self.misses, self.lookups)
    }

    pub fn reset_stats(&mut self) {
        (self.lookups, self.misses) = (0, 0);
    }

    /// Every machine uses the start of its table, and those would share cache sets and a bank. So
    /// the lines of all tables but the first are shuffled.
    #[inline]
    fn line_of(&self, position: u64) -> Line {
        let index = position >> self.covered.trailing_zeros();
        let bits = self.length.trailing_zeros();
        let mask = if index < self.length { 0 } else { shuffling_mask(index, bits) };
        Line(self.first.0 + (index ^ mask))
    }

    #[inline]
    fn load(&mut self, cx: &mut Cx, start: Value, position: u64) -> &mut Entry {
        let line = self.line_of(position);
        self.lookups += 1;
        let way = self.cache.touch(line.0).unwrap_or_else(|| {
            self.misses += 1;
            let fetched = cx.fetch_after(start, line, Traffic::Other);
            let entry = Entry {
                bits: cx.reveal(line, fetched, Node::default),
                arrived: fetched.moment(),
                is_dirty: false,
            };
            let (way, victim) = self.cache.insert(line.0, entry);
            victim.into_iter().for_each(|victim| write_back(cx, victim));
            way
        });
        &mut self.cache[way]
    }
}

impl Entry {
    #[inline]
    fn set(&mut self, bit: usize, is_set: bool) {
        self.is_dirty |= self.bits.field(bit, 1) != u64::from(is_set);
        self.bits.set_field(bit, 1, is_set.into());
    }
}

fn write_back(cx: &mut Cx, (key, entry): (u64, Entry)) {
    if entry.is_dirty {
        let bits = cx.conceal(Line(key), &entry.bits, entry.arrived.into());
        cx.store(Line(key), Traffic::Other, bits);
    }
}
