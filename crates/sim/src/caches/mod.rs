//! TLBs, private caches and the shared last-level cache.
//!
//! Contents change in program order, when an access is dispatched; a line remembers when its fill
//! is ready, and a hit waits for that. The last level is inclusive and holds the only dirty bit,
//! so a line has one write-back however many cores store to it. Coherence takes no time.

mod build;
mod lookup;
mod prefetch;
mod tlb;

use cipherline_base::{Picos, Ready, Result, SetAssociative};
use cipherline_engine::{AddressSpace, LINE_BYTES, Request};
use cipherline_workload::{Kind, Record};

use self::tlb::Translation;
use crate::paging::Paging;
use crate::prefetchers::Prefetcher;

/// What lies below the caches, with or without a clock.
pub(crate) trait Below {
    /// Ready `delay` after both inputs.
    fn after(&mut self, a: Ready, b: Ready, delay: Picos) -> Ready;

    /// Reads a line from `start`. Returns its release.
    fn read(&mut self, request: Request, start: Ready) -> Result<Ready>;

    /// Writes a line back from `start`.
    fn write(&mut self, request: Request, start: Ready) -> Result<()>;
}

/// Who makes an access.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub core: usize,
    pub space: AddressSpace,
    /// Whether its records have been through caches already.
    pub filtered: bool,
}

/// What a core's accesses met.
#[derive(Clone, Copy, Default)]
pub(crate) struct CacheStats {
    pub tlb_misses: u64,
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
    tlbs: Vec<SetAssociative<Translation>>,
    tlb_penalty: Picos,
    /// For each core, its private levels from the first.
    private: Vec<Vec<Level<PrivateLine>>>,
    shared: Option<Level<SharedLine>>,
    /// For each core and level, the last one included.
    prefetchers: Vec<Vec<Vec<Box<dyn Prefetcher>>>>,
    distances: Vec<i64>,
}

struct Level<T> {
    lines: SetAssociative<T>,
    latency: Picos,
    /// 0 for the L1, 1 for the L2, 2 for the last level.
    rank: usize,
}

#[derive(Default)]
struct PrivateLine {
    filled: Ready,
    /// The last level knows that it is dirty, and no other core has it.
    is_owned: bool,
    is_unused_prefetch: bool,
}

#[derive(Default)]
struct SharedLine {
    filled: Ready,
    /// Cores that may have a copy.
    sharers: u64,
    space: AddressSpace,
    is_dirty: bool,
    is_unused_prefetch: bool,
}

#[derive(Clone, Copy)]
struct Access {
    core: usize,
    request: Request,
    pc: u32,
    is_store: bool,
}

impl Caches {
    pub fn has_caches(&self) -> bool {
        self.shared.is_some()
    }

    /// Makes the access of `record` from `start`. Returns when its data is at the core.
    #[inline]
    pub fn access(
        &mut self,
        origin: Origin,
        record: &Record,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        // A filtered trace lacks the hits that would keep caches and TLB warm.
        let (request, start) = if origin.filtered {
            (self.bypass(origin, record)?, start)
        } else {
            let (line, start) =
                self.translate(origin, record.address / LINE_BYTES as u64, start, below)?;
            let request = Request::new(line).owned_by(origin.space);
            if self.has_caches() {
                let access = Access {
                    core: origin.core,
                    request,
                    pc: record.pc,
                    is_store: record.kind != Kind::Load,
                };
                return self.lookup(0, access, start, below);
            }
            self.stats[origin.core].count_uncached(record);
            (request, start)
        };
        if record.kind == Kind::Load {
            below.read(request, start)
        } else {
            below.write(request, start).map(|()| Ready::NOW)
        }
    }

    /// The request of a record that goes straight to memory.
    #[inline]
    pub fn bypass(&mut self, origin: Origin, record: &Record) -> Result<Request> {
        self.stats[origin.core].count_uncached(record);
        let line = self.paging.translate(origin.space, record.address / LINE_BYTES as u64)?;
        Ok(Request::new(line).owned_by(origin.space))
    }
}

impl CacheStats {
    #[inline]
    fn count_uncached(&mut self, record: &Record) {
        self.reads += u64::from(record.kind == Kind::Load);
        self.writes += u64::from(record.kind != Kind::Load);
    }
}
