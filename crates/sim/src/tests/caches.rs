//! Hits, misses, write-backs and prefetches.

use std::collections::HashSet;

use cipherline_base::{Picos, Ready};
use cipherline_engine::{AddressSpace, Engine, Line, Request};
use cipherline_workload::Kind;
use proptest::prelude::*;

use super::*;
use crate::caches::{Below, Origin};
use crate::memory::Controllers;

const TINY: &str = "l1.size=256B l1.ways=2 l2.size=512B l2.ways=2 llc.size=1KiB llc.ways=4";

/// The misses of each level of `TINY` and its write-backs, from lists in order of use.
fn counts_by_lists(accesses: &[(u64, bool)], is_inclusive: bool) -> ([u64; 3], u64) {
    let ways = [2, 2, 4];
    let mut levels = [2, 4, 4].map(|sets| vec![Vec::new(); sets]);
    let (mut misses, mut writes, mut dirty) = ([0; 3], 0, HashSet::new());
    fn set_of(level: &mut [Vec<u64>], line: u64) -> &mut Vec<u64> {
        &mut level[line as usize % level.len()]
    }
    for &(line, is_store) in accesses {
        let hit = (0..3).find(|&level| set_of(&mut levels[level], line).contains(&line));
        dirty.extend(is_store.then_some(line));
        for level in (0..=hit.unwrap_or(2)).rev() {
            misses[level] += u64::from(hit != Some(level));
            let mut entering = Some((level, line));
            while let Some((level, line)) = entering.take() {
                let set = set_of(&mut levels[level], line);
                set.retain(|&held| held != line);
                set.push(line);
                let Some(victim) = (set.len() > ways[level]).then(|| set.remove(0)) else { break };
                if level == 2 && is_inclusive {
                    levels.iter_mut().flatten().for_each(|set| set.retain(|&held| held != victim));
                }
                match levels.iter().flatten().any(|set| set.contains(&victim)) {
                    false if level == 2 => writes += u64::from(dirty.remove(&victim)),
                    false if dirty.contains(&victim) => entering = Some((2, victim)),
                    _ => {}
                }
            }
        }
    }
    (misses, writes)
}

/// Knows which lines hold stores that memory has not seen.
struct Unsaved(HashSet<u64>, Controllers);

impl Below for Unsaved {
    const IS_TIMED: bool = false;

    fn after(&mut self, _: Ready, _: Ready, _: Picos) -> Ready {
        Ready::NOW
    }

    fn time_of(&self, _: Ready) -> Option<Picos> {
        Some(Picos::ZERO)
    }

    fn engine_of(&mut self, line: Line) -> (&mut Engine, Line) {
        self.1.engine_of(line)
    }

    fn read(&mut self, _: Request, _: Ready) -> Result<Ready> {
        Ok(Ready::NOW)
    }

    fn post(&mut self, _: crate::caches::Errand, request: Request, _: Ready) -> Result<()> {
        assert!(self.0.remove(&request.line.0), "a clean line was written back");
        Ok(())
    }
}

fn load_or_store(line: u64, is_store: bool) -> Record {
    access(if is_store { Kind::Store } else { Kind::Load }, line)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn counts_agree_with_lists_in_order_of_use(
        accesses in prop::collection::vec((0..28u64, any::<bool>()), 1..400),
        is_inclusive: bool,
    ) {
        let records = accesses.iter().map(|&(line, is_store)| load_or_store(line, is_store));
        let result = play(&[PLAIN, TINY, &format!("llc.inclusive={is_inclusive}")], &[records.collect()]);
        let (misses, writes) = counts_by_lists(&accesses, is_inclusive);
        for (level, misses) in ["l1", "l2", "llc"].into_iter().zip(misses) {
            prop_assert_eq!(&result["caches"][level]["misses"], misses);
        }
        prop_assert_eq!(&result["dram"]["reads"], misses[2]);
        prop_assert_eq!(&result["dram"]["writes"], writes);
    }

    #[test]
    fn threads_neither_lose_nor_double_a_write_back(
        accesses in prop::collection::vec((0..4usize, 0..24u64, any::<bool>()), 1..400),
        llc_lines in prop::sample::select(&[1, 2, 4, 16][..]),
        prefetchers in prop::sample::select(&["none", "next-line", "next-line+stride", "best-offset"][..]),
        is_inclusive: bool,
    ) {
        let levels = ["l1", "l2", "llc"].map(|level| format!("{level}.prefetchers={prefetchers}"));
        let more = format!("llc.inclusive={is_inclusive} llc.size={}B {}", llc_lines * 64, levels.join(" "));
        let settings = spec("none", &[PLAIN, TINY, &more]).resolve(&Catalog::default()).unwrap().settings;
        let Machine { mut caches, memory, .. } = Machine::idle(&Catalog::default(), &settings, 4, 1, &Progress::default()).unwrap();
        let mut unsaved = Unsaved(HashSet::new(), memory);
        let sweep = (1000..1320).map(|line| (line as usize / 64 % 4, line, false));
        for (core, line, is_store) in accesses.into_iter().chain(sweep) {
            unsaved.0.extend(is_store.then_some(line));
            let origin = Origin { core, space: AddressSpace(0), filtered: false };
            caches.access(origin, &load_or_store(line, is_store), Ready::NOW, &mut unsaved).unwrap();
        }
        prop_assert_eq!(unsaved.0, HashSet::new());
    }
}

#[test]
fn prefetchers_leave_only_the_misses_that_train_them_in_each_page() {
    // A stride is trusted once it has been seen twice, which takes three accesses.
    for (prefetcher, step, misses_per_page) in
        [("none", 1, 64), ("next-line", 1, 1), ("next-line", 2, 32), ("stride", 2, 3)]
    {
        let choice = format!("l2.prefetchers={prefetcher}");
        let result = play(&[PLAIN, &choice], &[chain((0..640).step_by(step))]);
        assert_eq!(result["caches"]["l2"]["misses"], 10 * misses_per_page, "{prefetcher}");
    }
}

#[test]
fn a_first_cache_with_half_lines_misses_on_each_half_and_loses_both() {
    let half =
        |line: u64, at: u64| Record { address: 64 * line + 32 * at, ..access(Kind::Load, 0) };
    let misses = |settings: &str, records: Vec<Record>| {
        let result = play(&[PLAIN, "l2.size=0 l1.line_size=32B", settings], &[records]);
        ["l1", "llc"].map(|level| result["caches"][level]["misses"].as_u64().unwrap())
    };
    let twice = || (0..200).flat_map(|line| [half(line % 100, 0), half(line % 100, 1)]).collect();
    assert_eq!(misses("", twice()), [200, 100]);
    assert_eq!(misses("l1.line_size=auto", twice()), [100, 100]);
    assert_eq!(misses("llc.size=1KiB llc.inclusive=true", twice()), [400, 200]);
}
