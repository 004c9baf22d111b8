//! Lines of eight 56-bit MACs and their page's upper version, behind the metadata cache.

use std::ops::Range;

use cipherline_base::{Picos, Result, SetAssociative, Size, saved};

use super::trip::STEALTH_BITS;
use crate::{
    Blueprint, Bytes, CacheSettings, Cx, Held, LINE_BYTES, Line, Profile, Stats, Traffic, Value,
    Work, share,
};

pub(super) const MACS: u64 = 8;
pub(super) const MAC_BYTES: usize = 7;
const UPPER_WORD: usize = 7;

pub(super) struct MacLines {
    /// They follow the data.
    first: u64,
    /// Each with whether it is dirty.
    cache: SetAssociative<(Held, bool)>,
    latency: Picos,
    lookups: u64,
    hits: u64,
}

saved!(MacLines { cache; skip first, latency, lookups, hits });

/// Where a data line's MAC is in its line of MACs.
pub(super) fn place_of_mac(line: Line) -> Range<usize> {
    let start = (line.0 % MACS) as usize * MAC_BYTES;
    start..start + MAC_BYTES
}

/// The upper version in `macs` ‖ a `stealth` version.
pub(super) fn whole_version(macs: &Bytes, stealth: u32) -> u64 {
    macs.word(UPPER_WORD) << STEALTH_BITS | u64::from(stealth)
}

/// `macs` with a line's new `mac`, and the upper part of its `version`.
pub(super) fn with_mac(macs: &Bytes, line: Line, mac: &Bytes, version: u64) -> Bytes {
    let mut macs = macs.with_word(UPPER_WORD, version >> STEALTH_BITS);
    macs[place_of_mac(line)].copy_from_slice(&mac[..MAC_BYTES]);
    macs
}

impl MacLines {
    pub fn new(blueprint: &Blueprint) -> Result<Self> {
        let CacheSettings { size, ways, latency, hashed } = blueprint.section();
        let cache = SetAssociative::new(size.0 as usize / LINE_BYTES, ways);
        let cache = cache.map_err(|error| error.at("metadata_cache.size"))?.hashed(hashed);
        Ok(Self { first: blueprint.lines, cache, latency, lookups: 0, hits: 0 })
    }

    /// The line that has a data line's MAC.
    pub fn load(&mut self, cx: &mut Cx, line: Line) -> Value {
        let answered = cx.compute(Work::Logic(self.latency), [], |[]| Bytes::ZERO);
        self.lookups += 1;
        self.hits += u64::from(self.cache.peek(self.key_of(line)).is_some());
        let (held, _) = self.entry(cx, answered, line);
        let macs = cx.recall(held);
        cx.after(macs, answered)
    }

    /// Records a data line's new `mac`, and the upper part of its `version`.
    pub fn record(&mut self, cx: &mut Cx, line: Line, mac: Value, version: Value) {
        let (held, is_dirty) = self.entry(cx, Value::NOTHING, line);
        let old = cx.recall(held);
        let new = cx.compute(Work::Wires, [old, mac, version], |[old, mac, version]| {
            with_mac(old, line, mac, version.word(0))
        });
        cx.hold(new, held);
        *is_dirty = true;
    }

    pub fn flush(&mut self, cx: &mut Cx) {
        self.cache.drain().for_each(|line| write_back(cx, line));
    }

    pub fn describe(&self, profile: &mut Profile) {
        let size = |lines: u64| Size(lines * LINE_BYTES as u64);
        profile.dram.push(("mac", size(self.first.div_ceil(MACS))));
        profile.on_chip.push(("metadata_cache", size(self.cache.capacity() as u64)));
    }

    pub fn report(&self, stats: &mut Stats) {
        stats.insert("mac_hit_rate".into(), share(self.hits, self.lookups).into());
    }

    pub fn reset_stats(&mut self) {
        (self.lookups, self.hits) = (0, 0);
    }

    /// A miss is fetched from `start`.
    fn entry(&mut self, cx: &mut Cx, start: Value, line: Line) -> &mut (Held, bool) {
        let key = self.key_of(line);
        let way = self.cache.touch(key).unwrap_or_else(|| {
            let (fetched, mut held) =
                (cx.fetch_after(start, Line(key), Traffic::Mac), Held::default());
            cx.hold(fetched, &mut held);
            let (way, victim) = self.cache.insert(key, (held, false));
            victim.into_iter().for_each(|victim| write_back(cx, victim));
            way
        });
        &mut self.cache[way]
    }

    fn key_of(&self, line: Line) -> u64 {
        self.first + line.0 / MACS
    }
}

fn write_back(cx: &mut Cx, (key, (held, is_dirty)): (u64, (Held, bool))) {
    if is_dirty {
        let macs = cx.recall(&held);
        cx.store(Line(key), Traffic::Mac, macs);
    }
}
