//! TLBs, private caches and the shared last-level cache.
//!
//! Contents change in program order, when an access is dispatched; a line remembers when its fill
//! is ready, and a hit waits for that. The last level's directory holds the only dirty bit, so a
//! line has one write-back however many cores store to it. Coherence takes no time.

mod access;
mod below;
mod build;
mod directory;
mod evict;
mod foresight;
mod gathered;
mod hits;
mod hosting;
mod lookup;
mod origin;
mod past;
mod prefetch;
mod prefetchers;
mod services;
mod skim;
mod tlb;
mod walk;
mod walker;

use cipherline_base::{Archive, Picos, Ready, Result, Saved, SetAssociative, saved};
use cipherline_engine::{AddressSpace, Line, Request};
use cipherline_workload::{Kind, Record};
use rustc_hash::FxHashMap;

pub(crate) use self::below::{Below, Errand};
use self::gathered::Gathered;
pub(crate) use self::hosting::Hosting;
use self::hosting::Lodgers;
pub(crate) use self::origin::Origin;
use self::prefetchers::Prefetchers;
pub(crate) use self::skim::Sieve;
use self::tlb::Tlb;
use self::walker::Walker;
use crate::paging::Paging;

/// What a core's accesses met.
#[derive(Clone, Copy, Default)]
pub(crate) struct CacheStats {
    pub tlb_misses: u64,
    /// Entries of page tables that were read, and those that came from memory.
    pub walk_reads: u64,
    pub walk_misses: u64,
    /// Demand accesses and misses of the L1, the L2 and the last level.
    pub accesses: [u64; 3],
    pub misses: [u64; 3],
    pub prefetches: u64,
    pub reads: u64,
    pub writes: u64,
}

pub(crate) struct Caches {
    pub paging: Paging,
    pub stats: Vec<CacheStats>,
    /// Bytes in a line, as a power of two.
    pub line_shift: u32,
    pub hosting: Hosting,
    lodgers: Lodgers,
    flush_period: Option<Picos>,
    next_flush: Picos,
    tlbs: Vec<Tlb>,
    tlb_penalty: Picos,
    /// One for each core, or none if a miss only costs the penalty.
    walkers: Vec<Walker>,
    /// Bytes in a page of the hypervisor's, as a power of two, if paging is nested.
    host_page_bits: Option<u32>,
    /// For each core, its private levels from the first.
    private: Vec<Vec<Level<PrivateLine>>>,
    shared: Option<Level<SharedLine>>,
    is_inclusive: bool,
    /// Lines that only private caches hold.
    orphans: FxHashMap<u64, SharedLine>,
    /// For each core and level, the last one included.
    prefetchers: Vec<Vec<Prefetchers>>,
    distances: Vec<i64>,
    /// For each core, the lines that its non-temporal stores have begun, the oldest first.
    gathered: Vec<Vec<Gathered>>,
}

impl Saved for Caches {
    fn exchange(&mut self, archive: &mut Archive) {
        self.paging.exchange(archive);
        self.next_flush.exchange(archive);
        self.lodgers.count.exchange(archive);
        self.gathered.iter_mut().for_each(|lines| lines.exchange(archive));
        self.tlbs.iter_mut().for_each(|tlb| tlb.exchange(archive));
        self.walkers.iter_mut().for_each(|walker| walker.exchange(archive));
        self.orphans.exchange(archive);
        self.private.iter_mut().flatten().for_each(|level| level.lines.exchange(archive));
        self.shared.iter_mut().for_each(|level| level.lines.exchange(archive));
        self.prefetchers.iter_mut().flatten().for_each(|level| level.exchange(archive));
    }
}

struct Level<T> {
    lines: SetAssociative<T>,
    latency: Picos,
    /// 0 for the L1, 1 for the L2, 2 for the last level.
    rank: usize,
    /// Its lines in one of the last level's, and bytes in each, as powers of two.
    part_bits: u32,
    line_shift: u32,
}

impl<T> Level<T> {
    /// Of its own line that holds the byte at `offset` in a `line` of the last level.
    #[inline(always)]
    fn key(&self, line: u64, offset: u8) -> u64 {
        line << self.part_bits | u64::from(offset >> self.line_shift)
    }
}

#[derive(Default)]
struct PrivateLine {
    filled: Ready,
    /// The last level knows that it is dirty, and no other core has it.
    is_owned: bool,
    is_unused_prefetch: bool,
    /// The last level may have given it up.
    is_orphan: bool,
}

saved!(PrivateLine { filled, is_owned, is_unused_prefetch, is_orphan });

#[derive(Default)]
struct SharedLine {
    filled: Ready,
    /// Cores that may have a copy.
    sharers: u64,
    virtual_line: u64,
    space: AddressSpace,
    is_dirty: bool,
    /// A prefetch at some level brought it from memory, and no instruction has used it.
    awaits_demand: bool,
    is_unused_prefetch: bool,
    /// It is a scheme's metadata.
    is_lodger: bool,
}

saved!(SharedLine {
    filled,
    sharers,
    virtual_line,
    space,
    is_dirty,
    awaits_demand,
    is_unused_prefetch,
    is_lodger
});

#[derive(Clone, Copy)]
struct Access {
    core: usize,
    request: Request,
    pc: u32,
    /// In its line.
    offset: u8,
    is_store: bool,
}

impl Access {
    /// Only these are counted.
    #[inline(always)]
    fn is_demand(&self) -> bool {
        !(self.request.is_prefetch | self.request.is_walk)
    }
}

impl Caches {
    pub fn has_caches(&self) -> bool {
        self.shared.is_some()
    }

    /// The request of a record that goes straight to memory.
    #[inline]
    pub fn bypass(&mut self, origin: Origin, record: &Record) -> Result<Request> {
        self.stats[origin.core].count_uncached(record);
        let virtual_line = record.address >> self.line_shift;
        Ok(request_for(
            self.paging.translate(origin.space, virtual_line)?,
            origin.space,
            virtual_line,
        ))
    }

    pub fn follows_clock(&self) -> bool {
        self.flush_period.is_some()
    }

    /// Ends the warm-up, after which the clock starts again.
    pub fn begin_measuring(&mut self) {
        self.stats.fill(CacheStats::default());
        self.lodgers.begin_measuring();
        self.next_flush = self.flush_period.unwrap_or(Picos::NEVER);
    }

    /// Hears that the clock, which read `from`, now reads `to`.
    pub fn move_clock(&mut self, from: Picos, to: Picos) {
        if self.flush_period.is_some() {
            self.next_flush = to + Picos(self.next_flush.0.saturating_sub(from.0));
        }
    }
}

#[inline]
fn request_for(line: Line, space: AddressSpace, virtual_line: u64) -> Request {
    let mut request = Request::new(line).owned_by(space);
    request.virtual_line = virtual_line;
    request
}

impl CacheStats {
    #[inline]
    fn count_uncached(&mut self, record: &Record) {
        self.reads += u64::from(record.kind == Kind::Load);
        self.writes += u64::from(record.kind != Kind::Load);
    }
}
