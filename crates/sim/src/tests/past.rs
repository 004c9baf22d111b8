//! Non-temporal stores and flushes, at every detail.

use super::*;
use crate::caches::Origin;

/// Reads and writes of memory, which must be the same timed, untimed and skimmed.
fn traffic(records: &[Record]) -> [u64; 2] {
    let (catalog, progress) = (Catalog::default(), Progress::default());
    let settings = spec("none", &[PLAIN]).resolve(&catalog).unwrap().settings;
    let mut caches = Machine::idle(&catalog, &settings, 1, 1, &progress).unwrap().caches;
    let origin = Origin { core: 0, space: Default::default(), filtered: false };
    let mut sieve = caches.sieve(0);
    records.iter().for_each(|&record| caches.skim(origin, &[record], &mut sieve).unwrap());
    let skimmed = [caches.stats[0].reads, caches.stats[0].writes];
    for mode in ["run.mode=timed", "run.mode=lifetime"] {
        let data = &play(&[PLAIN, mode], &[records.to_vec()])["traffic"]["data"];
        assert_eq!([&data["reads"], &data["writes"]].map(|it| it.as_u64().unwrap()), skimmed);
    }
    skimmed
}

fn half(line: u64, which: u64) -> Record {
    Record { address: line * 64 + which * 32, size: 32, ..access(Kind::NonTemporal, line) }
}

#[test]
fn only_a_line_that_is_neither_whole_nor_cached_is_read() {
    let fence = Record { kind: Kind::Fence, ..Record::default() };
    let load = access(Kind::Load, 1);
    assert_eq!(traffic(&[half(1, 0), half(1, 1)]), [0, 1]);
    assert_eq!(traffic(&[half(1, 0), half(1, 0), fence]), [1, 1]);
    assert_eq!(traffic(&[load, half(1, 0), fence, load]), [2, 1]);
}

#[test]
fn ten_lines_are_gathered_at_once() {
    let interleaved = |lines: u64| -> Vec<_> {
        (0..2).flat_map(|which| (0..lines).map(move |line| half(line, which))).collect()
    };
    assert_eq!(traffic(&interleaved(10)), [0, 10]);
    // Each half after the first ten pushes out the one that the next would have completed.
    assert_eq!(traffic(&interleaved(11)), [12, 12]);
}

#[test]
fn a_flush_writes_a_dirty_line_back_and_drops_any() {
    let [load, store, flush] = [Kind::Load, Kind::Store, Kind::Flush].map(|kind| access(kind, 1));
    assert_eq!(traffic(&[flush, store, flush, store, flush, flush, load, flush, load]), [4, 2]);
}
