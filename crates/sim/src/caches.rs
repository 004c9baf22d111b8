//! TLBs, private caches and the shared last-level cache.
//!
//! Contents change in program order, when an access is dispatched; a line remembers when its fill
//! is ready, and a hit waits for that. The last level is inclusive and holds the only dirty bit,
//! so a line has one write-back however many cores store to it. Coherence takes no time.

use cipherline_base::settings::Settings;
use cipherline_base::{Picos, Ready, Result, SetAssociative, Size, bad_input};
use cipherline_engine::{AddressSpace, LINE_BYTES, Line, Request};
use cipherline_workload::{Kind, Record};

use crate::paging::Paging;
use crate::prefetchers::{self, Observation, Prefetcher};
use crate::settings::{L1Settings, L2Settings, LlcSettings, TlbSettings};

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
struct Translation {
    frame: u64,
    walked: Ready,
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
    pub fn new(settings: &Settings, cores: usize, paging: Paging) -> Result<Self> {
        let (l1, l2, llc): (L1Settings, L2Settings, LlcSettings) =
            (settings.section(), settings.section(), settings.section());
        let tlb: TlbSettings = settings.section();
        let geometries = [
            ("l1", l1.size, l1.ways, l1.latency, &l1.prefetchers, l1.prefetch_degree),
            ("l2", l2.size, l2.ways, l2.latency, &l2.prefetchers, l2.prefetch_degree),
            ("llc", llc.size, llc.ways, llc.latency, &llc.prefetchers, llc.prefetch_degree),
        ];
        if llc.size.0 == 0 && l1.size.0 + l2.size.0 > 0 {
            return Err(bad_input!(
                "llc.size is 0, so l1.size and l2.size must be too: it holds their dirty lines"
            ));
        }
        let mut caches = Self {
            paging,
            stats: vec![CacheStats::default(); cores],
            tlbs: Vec::new(),
            tlb_penalty: tlb.miss_penalty,
            private: (0..cores).map(|_| Vec::new()).collect(),
            shared: None,
            prefetchers: (0..cores).map(|_| Vec::new()).collect(),
            distances: Vec::new(),
        };
        for (rank, (name, size, ways, latency, names, degree)) in geometries.into_iter().enumerate()
        {
            let in_setting =
                |field| move |error: cipherline_base::Error| error.at(format!("{name}.{field}"));
            for core in 0..cores {
                let made = prefetchers::make(names, degree).map_err(in_setting("prefetchers"))?;
                if size.0 == 0 {
                    continue;
                }
                caches.prefetchers[core].push(made);
                if rank < 2 {
                    caches.private[core]
                        .push(Level::new(size, ways, latency, rank).map_err(in_setting("size"))?);
                } else if core == 0 {
                    caches.shared =
                        Some(Level::new(size, ways, latency, rank).map_err(in_setting("size"))?);
                }
            }
        }
        if tlb.entries > 0 {
            let tlbs = (0..cores).map(|_| SetAssociative::new(tlb.entries, tlb.ways));
            caches.tlbs = tlbs.collect::<Result<_>>().map_err(|error| error.at("tlb.entries"))?;
        }
        Ok(caches)
    }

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

    #[inline]
    fn translate(
        &mut self,
        origin: Origin,
        line: u64,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<(Line, Ready)> {
        let Some(tlb) = self.tlbs.get_mut(origin.core) else {
            return Ok((self.paging.translate(origin.space, line)?, start));
        };
        let page = line >> self.paging.page_shift();
        if let Some(way) = tlb.touch(page) {
            let Translation { frame, walked } = tlb[way];
            return Ok((self.paging.line_in(frame, line), below.after(start, walked, Picos::ZERO)));
        }
        self.stats[origin.core].tlb_misses += 1;
        let frame = self.paging.frame_of(origin.space, page)?;
        let walked = below.after(start, Ready::NOW, self.tlb_penalty);
        tlb.insert(page, Translation { frame, walked });
        Ok((self.paging.line_in(frame, line), walked))
    }

    /// Looks in the core's level at `depth` and, on a miss, below it.
    #[inline]
    fn lookup(
        &mut self,
        depth: usize,
        access: Access,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let Some(level) = self.private[core].get_mut(depth) else {
            return self.lookup_shared(depth, access, start, below);
        };
        let (rank, answered) = (level.rank, below.after(start, Ready::NOW, level.latency));
        self.stats[core].accesses[rank] += u64::from(!request.is_prefetch);
        let (filled, is_new) = match level.lines.touch(request.line.0) {
            Some(way) => {
                let line = &mut level.lines[way];
                let hit = (
                    below.after(answered, line.filled, Picos::ZERO),
                    std::mem::take(&mut line.is_unused_prefetch),
                );
                if is_store && !line.is_owned {
                    line.is_owned = true;
                    self.take_ownership(core, request.line);
                }
                hit
            }
            None => {
                self.stats[core].misses[rank] += u64::from(!request.is_prefetch);
                (self.fill(depth, access, false, answered, below)?, true)
            }
        };
        self.prefetch(depth, access, is_new, answered, below)?;
        Ok(filled)
    }

    /// Brings a line that the level at `depth` lacks into it.
    #[inline(never)]
    fn fill(
        &mut self,
        depth: usize,
        access: Access,
        is_unused_prefetch: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let filled = self.lookup(depth + 1, access, start, below)?;
        // In a tiny last level, the prefetches that followed may have pushed the line out again.
        if self.shared.as_ref().is_some_and(|shared| shared.lines.peek(request.line.0).is_some()) {
            let line = PrivateLine { filled, is_owned: is_store, is_unused_prefetch };
            self.private[core][depth].lines.insert(request.line.0, line);
        }
        Ok(filled)
    }

    fn lookup_shared(
        &mut self,
        depth: usize,
        access: Access,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        let shared = self.shared.as_mut().expect("private caches need a shared one");
        let answered = below.after(start, Ready::NOW, shared.latency);
        self.stats[core].accesses[shared.rank] += u64::from(!request.is_prefetch);
        let (filled, is_new) = match shared.lines.touch(request.line.0) {
            Some(way) => {
                let line = &mut shared.lines[way];
                let others = line.sharers & !(1 << core);
                line.sharers |= 1 << core;
                let hit = (
                    below.after(answered, line.filled, Picos::ZERO),
                    std::mem::take(&mut line.is_unused_prefetch),
                );
                if is_store {
                    self.take_ownership(core, request.line);
                } else if line.is_dirty {
                    self.for_each_copy(others, |lines| {
                        lines
                            .peek(request.line.0)
                            .into_iter()
                            .for_each(|way| lines[way].is_owned = false)
                    });
                }
                hit
            }
            None => {
                self.stats[core].misses[shared.rank] += u64::from(!request.is_prefetch);
                (self.fill_shared(access, false, answered, below)?, true)
            }
        };
        self.prefetch(depth, access, is_new, answered, below)?;
        Ok(filled)
    }

    fn fill_shared(
        &mut self,
        access: Access,
        is_unused_prefetch: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<Ready> {
        let Access { core, request, is_store, .. } = access;
        self.stats[core].reads += 1;
        self.stats[core].prefetches += u64::from(request.is_prefetch);
        let filled = below.read(request, start)?;
        let line = SharedLine {
            filled,
            sharers: 1 << core,
            space: request.space,
            is_dirty: is_store,
            is_unused_prefetch,
        };
        let shared = self.shared.as_mut().expect("private caches need a shared one");
        if let (_, Some((key, victim))) = shared.lines.insert(request.line.0, line) {
            self.for_each_copy(victim.sharers, |lines| drop(lines.remove(key)));
            if victim.is_dirty {
                self.stats[core].writes += 1;
                let start = below.after(start, victim.filled, Picos::ZERO);
                below.write(Request::new(Line(key)).owned_by(victim.space), start)?;
            }
        }
        Ok(filled)
    }

    #[inline]
    fn prefetch(
        &mut self,
        depth: usize,
        access: Access,
        is_new: bool,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        let first = self.distances.len();
        for prefetcher in &mut self.prefetchers[access.core][depth] {
            prefetcher.observe(
                Observation { line: access.request.line, pc: access.pc, is_new },
                &mut self.distances,
            );
        }
        if self.distances.len() == first {
            Ok(())
        } else {
            self.issue_prefetches(depth, access, first, start, below)
        }
    }

    /// Deeper levels add their own distances behind these, and take them off again.
    #[inline(never)]
    fn issue_prefetches(
        &mut self,
        depth: usize,
        trigger: Access,
        first: usize,
        start: Ready,
        below: &mut impl Below,
    ) -> Result<()> {
        for at in first..self.distances.len() {
            let key = trigger.request.line.0.wrapping_add_signed(self.distances[at]);
            if (key ^ trigger.request.line.0) >> self.paging.page_shift() != 0 {
                continue;
            }
            let mut access = Access { is_store: false, ..trigger };
            (access.request.line, access.request.is_prefetch) = (Line(key), true);
            match (self.private[access.core].get(depth), &self.shared) {
                (Some(level), _) if level.lines.peek(key).is_none() => {
                    self.fill(depth, access, true, start, below)?
                }
                (None, Some(level)) if level.lines.peek(key).is_none() => {
                    self.fill_shared(access, true, start, below)?
                }
                _ => continue,
            };
        }
        self.distances.truncate(first);
        Ok(())
    }

    /// Marks a line dirty, and takes it from every other core.
    fn take_ownership(&mut self, core: usize, line: Line) {
        let shared = &mut self.shared.as_mut().expect("private caches need a shared one").lines;
        let way = shared.peek(line.0).expect("the last level is inclusive");
        let others = std::mem::replace(&mut shared[way].sharers, 1 << core) & !(1 << core);
        shared[way].is_dirty = true;
        self.for_each_copy(others, |lines| drop(lines.remove(line.0)));
    }

    #[inline]
    fn for_each_copy(
        &mut self,
        mut cores: u64,
        mut visit: impl FnMut(&mut SetAssociative<PrivateLine>),
    ) {
        while cores != 0 {
            self.private[cores.trailing_zeros() as usize]
                .iter_mut()
                .for_each(|level| visit(&mut level.lines));
            cores &= cores - 1;
        }
    }
}

impl<T: Default> Level<T> {
    fn new(size: Size, ways: usize, latency: Picos, rank: usize) -> Result<Self> {
        if !size.0.is_multiple_of(LINE_BYTES as u64) {
            return Err(bad_input!("{size} is not a whole number of {LINE_BYTES} B lines"));
        }
        Ok(Self { lines: SetAssociative::new(size.0 as usize / LINE_BYTES, ways)?, latency, rank })
    }
}

impl CacheStats {
    #[inline]
    fn count_uncached(&mut self, record: &Record) {
        self.reads += u64::from(record.kind == Kind::Load);
        self.writes += u64::from(record.kind != Kind::Load);
    }
}
