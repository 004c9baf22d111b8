//! Frames as Linux hands them to a program that lays out its arrays in order.
//!
//! Free memory is short runs of frames between other programs' pages, and the kernel empties one
//! 2 MiB region of them before it goes on to the next. So each virtual region is cut into a few
//! pieces, and each piece fills a *lane* of a physical region: a share of its frames, in runs. A
//! transparent huge page is a single piece, whose lane is a whole region in order.
//!
//! A piece draws its region from its own number, so the order of first touches matters only where
//! two pieces draw the same lane. Runs are not aligned as the buddy allocator's are, and regions
//! are spread evenly over their zone.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cipherline_base::{Size, WordMap, saved};
use cipherline_engine::AddressSpace;
use rand::RngExt;
use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Frames;
use super::generator::generator;
use super::settings::PagingSettings;

const REGION: Size = Size(2 << 20);
/// Mean pages of other owners between two runs. Runs of 2.56 pages touched 4.5 times the fewest
/// possible regions, which leaves 3.5 × 2.56 for the gap.
const GAP: f64 = 8.96;
/// Ways to cut a region into runs. Each region has one of them, rotated.
const PATTERNS: u64 = 64;
/// Regions that a piece tries. Only nearly full memory turns it down so often.
const DRAWS: usize = 64;
const HOMELESS: u64 = u64::MAX;
/// A region has ten lanes at most, which leaves a number for the draw of its zone.
const LANE_BITS: u32 = 4;
const ZONE_DRAW: u64 = 15;

#[derive(Clone)]
pub(super) struct Linux {
    /// Pages in a region, as a power of two.
    pub region_shift: u32,
    seed: u64,
    /// From address 0 up, with huge pages last. Like the kernel's grouping of pages by mobility,
    /// they keep small pages from breaking up every region.
    zones: [Zone; 3],
    /// For each pattern, the offsets of a region's frames in the order in which they are used.
    /// A machine that is only being checked never draws them.
    patterns: OnceLock<Arc<[u16]>>,
    runs: usize,
    /// The physical region of each piece.
    homes: WordMap,
    /// For each physical region, a bit for each lane that a piece has.
    lanes: FxHashMap<u64, u32>,
    huge_pages: FxHashSet<u64>,
}

saved!(Linux { homes, lanes, huge_pages; skip region_shift, seed, zones, patterns, runs });

#[derive(Clone)]
struct Zone {
    regions: Range<u64>,
    lanes: u64,
    is_huge: bool,
}

impl Linux {
    pub fn new(settings: &PagingSettings, frames: u64, seed: u64) -> Self {
        let pages = (REGION.0 / settings.page_size.0).max(1);
        let regions = frames / pages;
        // A mean of 4.5 lanes is two zones, of four and of five.
        let lanes = (1.0 + GAP / settings.run_length).min(pages as f64);
        let small = regions - (regions as f64 * settings.huge_share).round() as u64;
        let finer = (small as f64 * lanes.fract()).round() as u64;
        let runs = (pages as f64 / settings.run_length).round().max(1.0) as usize;
        Self {
            region_shift: pages.ilog2(),
            seed,
            zones: [
                Zone { regions: 0..finer, lanes: lanes.ceil() as u64, is_huge: false },
                Zone { regions: finer..small, lanes: lanes as u64, is_huge: false },
                Zone { regions: small..regions, lanes: 1, is_huge: true },
            ],
            patterns: OnceLock::new(),
            runs,
            homes: WordMap::default(),
            lanes: FxHashMap::default(),
            huge_pages: FxHashSet::default(),
        }
    }

    pub fn has_huge_pages(&self) -> bool {
        !self.zones[2].regions.is_empty()
    }

    #[inline]
    pub fn is_huge(&self, frame: u64) -> bool {
        !self.huge_pages.is_empty() && self.huge_pages.contains(&(frame >> self.region_shift))
    }

    /// Takes the frame that is meant for a new page, unless memory is too full to have one.
    pub fn place(&mut self, space: AddressSpace, page: u64, frames: &mut Frames) -> Option<u64> {
        let pages = 1 << self.region_shift;
        let (virtual_region, offset) = (page >> self.region_shift, page % pages);
        let identity = virtual_region << 6 | u64::from(space.0);
        let zone = self.zone_of(identity)?;
        let lane = (offset * zone.lanes) >> self.region_shift;
        let piece = identity << LANE_BITS | lane;
        let region = self.homes.get(piece).unwrap_or_else(|| {
            let region = self.claim(&zone, piece, lane, frames).unwrap_or(HOMELESS);
            self.homes.insert(piece, region);
            region
        });
        if region == HOMELESS {
            return None;
        }
        if zone.is_huge {
            return Some(region * pages + offset);
        }
        let draw: u64 = generator(!self.seed, region).random();
        let drawn = |at| pattern(pages as u16, self.runs, self.seed, at);
        let patterns = self.patterns.get_or_init(|| (0..PATTERNS).flat_map(drawn).collect());
        let in_pattern = patterns[(draw % PATTERNS * pages + offset) as usize];
        let frame = region * pages + (u64::from(in_pattern) + draw / PATTERNS) % pages;
        frames.take(frame).then_some(frame)
    }

    /// Each zone gets the share of virtual regions that it has of the physical ones.
    fn zone_of(&self, identity: u64) -> Option<Zone> {
        let regions = Some(self.zones[2].regions.end).filter(|&regions| regions > 0)?;
        let drawn =
            generator(self.seed, identity << LANE_BITS | ZONE_DRAW).random_range(0..regions);
        self.zones.iter().find(|zone| zone.regions.contains(&drawn)).cloned()
    }

    /// Finds a region with `lane` to spare. A huge page takes all its frames at once.
    fn claim(&mut self, zone: &Zone, piece: u64, lane: u64, frames: &mut Frames) -> Option<u64> {
        let frames_of =
            |region: u64| region << self.region_shift..(region + 1) << self.region_shift;
        let mut generator = generator(self.seed, piece);
        let mut draws = (0..DRAWS).map(|_| generator.random_range(zone.regions.clone()));
        let region = draws.find(|region| {
            self.lanes.get(region).is_none_or(|taken| taken >> lane & 1 == 0)
                && (!zone.is_huge || frames_of(*region).all(|frame| frames.is_free(frame)))
        })?;
        *self.lanes.entry(region).or_default() |= 1 << lane;
        if zone.is_huge {
            frames_of(region).for_each(|frame| _ = frames.take(frame));
            self.huge_pages.insert(region);
        }
        Some(region)
    }
}

/// The numbers below `pages`, cut at random into `runs`, which are then shuffled.
fn pattern(pages: u16, runs: usize, seed: u64, number: u64) -> impl Iterator<Item = u16> {
    let mut generator = generator(seed, !number);
    let mut cuts = Vec::from_iter(1..pages);
    cuts.shuffle(&mut generator);
    cuts.splice(runs - 1.., [0, pages]);
    cuts.sort_unstable();
    let mut runs = Vec::from_iter(cuts.windows(2).map(|ends| ends[0]..ends[1]));
    runs.shuffle(&mut generator);
    runs.into_iter().flatten()
}
