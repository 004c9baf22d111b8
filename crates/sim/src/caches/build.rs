//! From settings to empty caches, or to the reason why there can be none.

use cipherline_base::settings::Settings;
use cipherline_base::{Picos, Result, SetAssociative, Size, bad_input};

use super::{CacheStats, Caches, Hosting, Level, Prefetchers, Tlb, Walker};
use crate::paging::Paging;
use crate::prefetchers;
use crate::settings::{CoreSettings, L1Settings, L2Settings, LlcSettings, TlbSettings};

impl Caches {
    /// The warnings for a run whose every trace is filtered.
    pub fn bypassed(settings: &Settings) -> Vec<cipherline_base::Warning> {
        let is_ours = |key: &str| {
            let section = key.split('.').next().unwrap_or(key);
            ["l1", "l2", "llc", "tlb"].contains(&section) && key != "llc.line_size"
        };
        let why = "caches have already filtered the trace; it counts for a program's own loads and stores";
        settings.bypassed(is_ours, why)
    }

    pub fn new(
        settings: &Settings,
        cores: usize,
        paging: Paging,
        hosting: Hosting,
    ) -> Result<Self> {
        Self::with_sets(usize::MAX, settings, cores, paging, hosting)
    }

    /// Refused as the real ones would be, but with one set each, which takes no time to fill.
    pub fn hollow(
        settings: &Settings,
        cores: usize,
        paging: Paging,
        hosting: Hosting,
    ) -> Result<Self> {
        Self::with_sets(1, settings, cores, paging, hosting)
    }

    fn with_sets(
        most_sets: usize,
        settings: &Settings,
        cores: usize,
        paging: Paging,
        hosting: Hosting,
    ) -> Result<Self> {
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
        let first_line = l1.line_size.0.unwrap_or(llc.line_size);
        if !first_line.0.is_power_of_two() || first_line > llc.line_size {
            return Err(bad_input!(
                "l1.line_size: must be a power of two up to llc.line_size, {}, got {first_line}",
                llc.line_size
            ));
        }
        let cycle_ps = 1e12 / settings.section::<CoreSettings>().frequency.0 as f64;
        let flush_period = (llc.flush_period > 0)
            .then_some(Picos((llc.flush_period as f64 * cycle_ps).min(1e18) as u64));
        let mut caches = Self {
            line_shift: llc.line_size.0.ilog2(),
            hosting,
            lodgers: Default::default(),
            flush_period,
            next_flush: flush_period.unwrap_or(Picos::NEVER),
            host_page_bits: host_page_bits(tlb.host_page_size, &paging)?,
            paging,
            stats: vec![CacheStats::default(); cores],
            tlbs: Vec::new(),
            tlb_penalty: tlb.miss_penalty,
            walkers: Vec::new(),
            is_inclusive: llc.inclusive,
            orphans: Default::default(),
            private: (0..cores).map(|_| Vec::new()).collect(),
            shared: None,
            prefetchers: (0..cores).map(|_| Vec::new()).collect(),
            distances: Vec::new(),
            gathered: vec![Vec::new(); cores],
        };
        for (rank, (name, size, ways, latency, names, degree)) in geometries.into_iter().enumerate()
        {
            let in_setting =
                |field| move |error: cipherline_base::Error| error.at(format!("{name}.{field}"));
            let lines = [if rank == 0 { first_line } else { llc.line_size }, llc.line_size];
            for core in 0..cores {
                let made = prefetchers::make(names, degree, settings)
                    .map_err(in_setting("prefetchers"))?;
                if size.0 == 0 {
                    continue;
                }
                caches.prefetchers[core].push(Prefetchers::new(made));
                if rank < 2 {
                    caches.private[core].push(
                        Level::new(size, lines, (most_sets, ways), latency, rank)
                            .map_err(in_setting("size"))?,
                    );
                } else if core == 0 {
                    caches.shared = Some(
                        Level::new(size, lines, (most_sets, ways), latency, rank)
                            .map_err(in_setting("size"))?,
                    );
                }
            }
        }
        if tlb.entries > 0 {
            let tlbs = (0..cores).map(|_| Tlb::new(&tlb, caches.paging.huge_shift()));
            caches.tlbs = tlbs.collect::<Result<_>>()?;
            if tlb.walks {
                caches.walkers = (0..cores).map(|_| Walker::new(&tlb)).collect::<Result<_>>()?;
            }
        }
        Ok(caches)
    }
}

fn host_page_bits(size: Size, paging: &Paging) -> Result<Option<u32>> {
    let largest = paging.largest_page();
    if size.0 > 0 && (!size.0.is_power_of_two() || size < largest) {
        return Err(bad_input!(
            "tlb.host_page_size: must be 0, or a power of two no smaller than the guest's {largest} pages, got {size}"
        ));
    }
    Ok(size.0.checked_ilog2())
}

impl<T: Default> Level<T> {
    fn new(
        size: Size,
        [line, longest]: [Size; 2],
        (most_sets, ways): (usize, usize),
        latency: Picos,
        rank: usize,
    ) -> Result<Self> {
        if !size.0.is_multiple_of(line.0) {
            return Err(bad_input!("{size} is not a whole number of {line} lines"));
        }
        let lines = (size.0 / line.0) as usize;
        let kept = if lines.is_multiple_of(ways) {
            lines.min(most_sets.saturating_mul(ways))
        } else {
            lines
        };
        Ok(Self {
            lines: SetAssociative::new(kept, ways)?,
            latency,
            rank,
            part_bits: (longest.0 / line.0).ilog2(),
            line_shift: line.0.ilog2(),
        })
    }
}
