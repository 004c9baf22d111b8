use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::seq::SliceRandom;

use super::*;

const MIB: u64 = 1 << 20;
const SPACE: AddressSpace = AddressSpace(0);
/// Far up a 48-bit address space, and not at the start of a region.
const FIRST_PAGE: u64 = 0x7_f123_4567;

fn paging(settings: PagingSettings, capacity: u64) -> Paging {
    Paging::new(&settings, Size(capacity), Size(64), 1).unwrap()
}

fn with_huge_share(huge_share: f64) -> PagingSettings {
    PagingSettings { huge_share, ..Default::default() }
}

/// The frames of an array whose pages are first touched in random order.
fn array(paging: &mut Paging, space: AddressSpace, bytes: u64) -> Vec<u64> {
    let pages = FIRST_PAGE..FIRST_PAGE + bytes / 4096;
    let mut order = Vec::from_iter(pages.clone());
    order.shuffle(&mut generator(7, 7));
    order.into_iter().for_each(|page| _ = paging.frame_of(space, page).unwrap());
    pages.map(|page| paging.frame_of(space, page).unwrap()).collect()
}

/// The share of pages next to their predecessor, and the regions touched over the fewest possible.
#[track_caller]
fn assert_shape(frames: &[u64], neighbours: f64, spread: f64) {
    let pages = frames.len() as f64;
    let next = frames.windows(2).filter(|pair| pair[1] == pair[0] + 1).count() as f64 / pages;
    let regions = HashSet::<u64>::from_iter(frames.iter().map(|frame| frame / 512)).len();
    let touched = regions as f64 * 512.0 / pages;
    assert!((next - neighbours).abs() < 0.015, "{next} of the pages are neighbours");
    assert!((touched / spread - 1.0).abs() < 0.05, "they touch {touched} times the fewest regions");
}

#[test]
fn the_default_gives_what_was_measured_on_linux() {
    for (huge_share, neighbours, spread) in [(0.0, 0.61, 4.5), (1.0, 1.0, 1.0)] {
        for mebibytes in [64, 512, 2048] {
            let mut paging = paging(with_huge_share(huge_share), 128 << 30);
            for space in [SPACE, AddressSpace(63)] {
                assert_shape(&array(&mut paging, space, mebibytes * MIB), neighbours, spread);
            }
        }
    }
}

#[test]
fn the_settings_set_the_runs_and_the_share_of_huge_pages() {
    let longer = PagingSettings { run_length: 8.96, ..Default::default() };
    assert_shape(&array(&mut paging(longer, 128 << 30), SPACE, 512 * MIB), 1.0 - 1.0 / 8.96, 2.0);
    let mut mixed = paging(with_huge_share(0.25), 128 << 30);
    let frames = array(&mut mixed, SPACE, 4096 * MIB);
    let huge = frames.iter().filter(|&&frame| mixed.size_shift(frame) == 9).count();
    assert!((huge as f64 / frames.len() as f64 - 0.25).abs() < 0.03, "{huge}");
}

#[test]
fn the_order_of_first_touches_hardly_matters() {
    let shuffled = array(&mut paging(with_huge_share(0.5), 128 << 30), SPACE, 256 * MIB);
    let mut in_order = paging(with_huge_share(0.5), 128 << 30);
    let moved = (FIRST_PAGE..)
        .zip(&shuffled)
        .filter(|&(page, &frame)| in_order.frame_of(SPACE, page).unwrap() != frame);
    assert!(moved.count() < shuffled.len() / 50);
}

#[test]
fn nearly_full_memory_keeps_its_runs() {
    let frames = array(&mut paging(Default::default(), 2048 * MIB), SPACE, 1843 * MIB);
    assert_shape(&frames, 0.61, 2048.0 / 1843.0);
}

#[test]
fn pages_that_are_far_apart_fill_all_of_memory() {
    let (mut paging, frames) = (paging(Default::default(), 64 * MIB), 64 * MIB / 4096);
    let taken = (0..frames).map(|page| paging.frame_of(SPACE, page << 20).unwrap());
    assert_eq!(HashSet::<u64>::from_iter(taken), HashSet::from_iter(0..frames));
    assert!(paging.frame_of(SPACE, 1).is_err());
}

#[test]
fn a_copy_on_another_thread_places_pages_alike() {
    let mut original = paging(Default::default(), 64 * MIB);
    array(&mut original, SPACE, 32 * MIB);
    let later = |mut paging: Paging| array(&mut paging, AddressSpace(1), 16 * MIB);
    let copied = std::thread::scope(|scope| scope.spawn(|| later(original.clone())).join());
    assert_eq!(copied.unwrap(), later(original));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pages_never_alias_and_run_out_exactly_at_capacity(
        touches in prop::collection::vec((0..2u8, 0..70u64), 1..200),
        placement in prop::sample::select(&[Placement::Linux, Placement::Random, Placement::InOrder]),
        page_size in prop::sample::select(&[4096, MIB / 4, 4 * MIB]),
        huge_share in prop::sample::select(&[0.0, 0.5]),
        is_physical: bool,
    ) {
        let settings = PagingSettings { placement, page_size: Size(page_size), ..with_huge_share(huge_share) };
        let mut paging = paging(settings, 50 * page_size);
        paging.keeps_addresses = is_physical;
        let mut frames = HashMap::new();
        for (space, page) in touches {
            let key = (if is_physical { 0 } else { space }, page);
            let Ok(frame) = paging.frame_of(AddressSpace(key.0), page) else {
                prop_assert!(paging.footprint() == Some(Size(50 * page_size)));
                prop_assert!((frames.len() == 50 || huge_share > 0.0) && !frames.contains_key(&key));
                continue;
            };
            prop_assert!(frame < 50);
            prop_assert_eq!(*frames.entry(key).or_insert(frame), frame);
            prop_assert_eq!(frames.values().filter(|&&other| other == frame).count(), 1);
        }
    }
}
