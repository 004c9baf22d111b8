//! Settings of a run and of the processor.

use cipherline_base::settings::{Auto, Json, Setting, Settings};
use cipherline_base::{Hertz, Picos, Size, choice, section};
use cipherline_engine::{StartKind, StartSettings};

choice! {
    pub(crate) enum RunMode {
        Timed = "timed",
        Lifetime = "lifetime",
    }
}

/// How much of a workload to measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(crate) enum Measured {
    Auto,
    All,
    Count(u64),
}

impl Measured {
    pub fn count(self) -> Option<u64> {
        if let Self::Count(count) = self { Some(count) } else { None }
    }
}

impl Setting for Measured {
    fn parse(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        Ok(Auto::parse(text)?.0.map_or(Self::Auto, Self::Count))
    }

    fn to_json(&self) -> Json {
        if *self == Self::All { "all".into() } else { Auto(self.count()).to_json() }
    }

    fn is_ranged(&self) -> bool {
        self.count().is_some()
    }
}

section! {
    pub(crate) struct RunSettings in "run" {
        /// Whether to time the run, or only count its traffic, which is faster.
        mode: RunMode = "timed";
        /// Instructions per core that run untimed before the measurement. With auto, as many as
        /// the caches need to settle; 0 is a cold start.
        warmup: Auto<u64> = "auto", "0" ..= "1000T";
        /// Instructions per core to measure. With auto, a trace to its end, and enough of a built-in
        /// to stand for all of it; with all, either to its end.
        instructions: Measured = "auto", "1" ..= "1000T";
        /// Whether the workload starts again when it ends. Built-ins do under an automatic warm-up,
        /// and in a window with lived counters.
        repeat: bool = "false";
        /// A file of weighted regions to measure, or none.
        simpoints: String = "none";
        /// Instructions in each interval, if that file is one of SimPoint's own two.
        simpoint_interval: Auto<u64> = "auto", "1" ..= "1000T";
        /// Copies of the workload, each in an address space of its own.
        copies: usize = "1", "1" ..= "64";
        /// The format of traces. With auto, it is detected from their content.
        format: Auto<String> = "auto";
        /// Decides built-in programs' input, page placement, keys and first counters.
        seed: u64 = "1";
        /// Instructions per cycle of the clock that untimed stretches follow. With auto, short timed
        /// windows measure it wherever anything reacts to time.
        nominal_ipc: Auto<f64> = "auto", "0.001" ..= "64";
        /// Sizes of the metadata cache at which to count its misses too, joined by +; or auto, for
        /// 8KiB to 8MiB; or none.
        miss_curve: String = "none";
    }
}

/// Whether the settings call for counters as the workload would leave them.
pub(crate) fn is_lived(settings: &Settings) -> bool {
    let is_automatic = settings.section::<RunSettings>().warmup.0.is_none();
    match settings.section::<StartSettings>().start {
        StartKind::Auto => is_automatic,
        start => start == StartKind::Lived,
    }
}

section! {
    pub(crate) struct SamplingSettings in "sampling" {
        /// Instructions per core in which one window is timed; 0, or no more than a window, times them
        /// all. With auto, a long run of automatic length is sampled, and any other timed in full.
        period: Auto<u64> = "auto", "0" ..= "1000T";
        /// The share of each given period that is timed. A window has at least 10,000 instructions, and
        /// 20 times `core.window`.
        share: f64 = "10%", "0.000001" ..= "1";
        /// The share of each window that only fills the queues, and is not measured.
        lead_in: f64 = "10%", "0" ..= "0.9";
    }
}

choice! {
    pub(crate) enum Dependences {
        Recorded = "recorded",
        Independent = "independent",
        Chained = "chained",
    }
}

choice! {
    pub(crate) enum BranchPredictor {
        Perceptron = "perceptron",
        Perfect = "perfect",
    }
}

section! {
    pub(crate) struct CoreSettings in "core" {
        /// Cores. Those that the workload does not need stay idle.
        count: usize = "8", "1" ..= "64";
        /// Power of the whole processor in watts, for the energy-delay product.
        processor_watts: f64 = "100", "0" ..= "100000";
        /// Clock frequency.
        frequency: Hertz = "3.2GHz", "1MHz" ..= "100GHz";
        /// Instructions dispatched and retired per cycle.
        width: u64 = "4", "1" ..= "64";
        /// Instructions between dispatch and retirement.
        window: u64 = "192", "1" ..= "65536";
        /// Last-level misses, prefetches included, that a core may have in memory at once.
        miss_registers: usize = "16", "1" ..= "65536";
        /// Store misses, prefetches and write-backs that a core may leave behind before it stalls.
        write_buffer: usize = "64", "1" ..= "65536";
        /// What a load waits for: the load that the workload says gave its address, nothing, or
        /// the load before it.
        dependences: Dependences = "recorded";
        /// What predicts branches.
        branch_predictor: BranchPredictor = "perceptron";
        /// Cycles from a mispredicted branch's operands being ready to the next dispatch.
        mispredict_penalty: u64 = "17", "0" ..= "10000", if "core.branch_predictor" is "perceptron";
    }
}

section! {
    pub(crate) struct L1Settings in "l1" {
        /// Capacity of each core's first-level data cache; 0 for none.
        size: Size = "32KiB", "0B" ..= "16MiB";
        /// Lines in each of its sets.
        ways: usize = "8", "1" ..= "65536";
        /// Its lines, if they are shorter than those of the other levels, which `llc.line_size` sets.
        line_size: Auto<Size> = "auto", "16B" ..= "128B";
        /// Its latency. The latencies of the levels add up.
        latency: Picos = "1.25ns", "0" ..= "100us";
        /// Its prefetchers, joined by +, or none.
        prefetchers: String = "none";
        /// Strides that its stride prefetcher runs ahead.
        prefetch_degree: u64 = "1", "1" ..= "64";
    }
}

section! {
    pub(crate) struct L2Settings in "l2" {
        /// Capacity of each core's second-level cache; 0 for none.
        size: Size = "512KiB", "0B" ..= "64MiB";
        /// Lines in each of its sets.
        ways: usize = "8", "1" ..= "65536";
        /// Its latency.
        latency: Picos = "4ns", "0" ..= "100us";
        /// Its prefetchers, joined by +, or none.
        prefetchers: String = "stride";
        /// Strides that its stride prefetcher runs ahead.
        prefetch_degree: u64 = "4", "1" ..= "64";
    }
}

section! {
    pub(crate) struct LlcSettings in "llc" {
        /// Capacity of the shared last-level cache; 0 for none.
        size: Size = "16MiB", "0B" ..= "4GiB";
        /// Lines in each of its sets.
        ways: usize = "16", "1" ..= "65536";
        /// Its latency.
        latency: Picos = "15ns", "0" ..= "100us";
        /// Whether a line that leaves it also leaves the private caches.
        inclusive: bool = "false";
        /// Size of a line, at every level and in memory: 32B, 64B or 128B.
        line_size: Size = "64B", "32B" ..= "128B";
        /// Cycles between two flushes of all dirty lines, which stand for the operating system; 0 for none.
        flush_period: u64 = "0", "0" ..= "1T";
        /// Prefetchers into it, one set for each core, joined by +, or none.
        prefetchers: String = "none";
        /// Strides that its stride prefetcher runs ahead.
        prefetch_degree: u64 = "4", "1" ..= "64";
    }
}

section! {
    pub(crate) struct TlbSettings in "tlb" {
        /// Entries in each core's second-level data TLB; 0 makes translation free.
        entries: usize = "1536", "0" ..= "1048576";
        /// Entries in each of its sets.
        ways: usize = "6", "1" ..= "65536";
        /// Entries in the first level, in sets of four.
        first_entries: usize = "64", "0" ..= "4096";
        /// Time that a miss in the first level adds.
        latency: Picos = "2ns", "0" ..= "100us";
        /// Whether a miss in both reads the page table, through the caches and the engine.
        walks: bool = "true";
        /// Time that such a miss adds instead, without any traffic.
        miss_penalty: Picos = "20ns", "0" ..= "100us", if "tlb.walks" is "false";
        /// Walks that a core makes at once.
        walkers: usize = "4", "1" ..= "64", if "tlb.walks" is "true";
        /// Entries that a core keeps of each upper level of the table, from the root down, joined by
        /// +. Four sizes make a table of five levels.
        walk_caches: String = "2+4+8+32", if "tlb.walks" is "true";
        /// Size of the hypervisor's pages under nested paging; 0 for no nesting.
        host_page_size: Size = "0B", "0B" ..= "1GiB", if "tlb.walks" is "true";
    }
}

section! {
    pub(crate) struct FabricSettings in "fabric" {
        /// Time from the last-level cache to a memory controller and back, added to every read.
        latency: Picos = "15ns", "0" ..= "1ms";
    }
}
