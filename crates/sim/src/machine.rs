//! Everything that a run consists of, put together and checked.

use std::os::unix::fs::MetadataExt;
use std::rc::Rc;

use cipherline_base::settings::{Json, Settings};
use cipherline_base::{Error, Picos, Progress, Result, Size, bad_input};
use cipherline_dram::{DramSettings, Memory};
use cipherline_engine::{AddressSpace, Catalog, Engine, Fault, MemoryShape, Mode};
use cipherline_workload::{Plan, Workload};
use serde_json::json;

use crate::caches::{Caches, Origin};
use crate::contents::Compressibility;
use crate::epochs::Epochs;
use crate::miss_curve;
use crate::paging::Paging;
use crate::sampling::SamplingSettings;
use crate::settings::{CoreSettings, LlcSettings, Measured, RunSettings};
use crate::stream::Stream;
use crate::timed::{Link, LinkPlace, LinkSettings};

/// A workload argument that fits the machine.
#[derive(Default)]
pub(crate) struct Plans {
    /// The argument without the folders of its traces.
    pub name: String,
    pub members: Vec<Plan>,
    pub is_looped: bool,
    /// Whether those that are one random process go on for ever.
    pub has_endless_members: bool,
    argument: String,
    /// Of each trace before it was opened. Any write changes it. A pipe has none.
    stamps: Option<Vec<Json>>,
}

pub(crate) struct Machine {
    pub run: RunSettings,
    pub sampling: SamplingSettings,
    pub core: CoreSettings,
    /// Each copy of each member of the mix, in an address space of its own.
    pub programs: Vec<Box<dyn Workload>>,
    /// One for each busy core.
    pub streams: Vec<Stream>,
    pub caches: Caches,
    pub compressibility: Compressibility,
    pub engine: Engine,
    pub dram: Memory,
    pub link: Option<Box<Link>>,
    pub epochs: Epochs,
    /// The time that the engine and the caches were last told, which is nominal while untimed.
    pub clock: Picos,
    /// Whether a rehearsal has aged the counters.
    pub has_lived: bool,
    /// Instructions of all cores that the measurement has passed over.
    pub skimmed: u64,
}

impl Plans {
    pub fn new(argument: &str, settings: &Settings) -> Result<Self> {
        let (run, core, dram): (RunSettings, CoreSettings, DramSettings) =
            (settings.section(), settings.section(), settings.section());
        let mut members = Plan::parse(argument, run.format.0.as_deref())?;
        let cores = run.copies * members.iter().map(Plan::threads).sum::<usize>();
        require_cores(argument, cores, &core)?;
        if run.copies > 1 && members.iter().any(Plan::is_stream) {
            return Err(bad_input!(
                "a pipe can be read only once, so it cannot have copies; save it to a file"
            ));
        }
        let sizes = members.iter().filter_map(Plan::footprint);
        let footprint = sizes
            .fold(0u64, |sum, size| sum.saturating_add(size.0))
            .saturating_mul(run.copies as u64);
        if footprint > dram.capacity.0 {
            return Err(bad_input!(
                "{argument} has a footprint of {}, which exceeds dram.capacity, {}",
                Size(footprint.checked_next_multiple_of(1 << 20).unwrap_or(footprint)),
                dram.capacity
            ));
        }
        let name = members.iter().filter_map(Plan::path).fold(argument.to_owned(), |name, path| {
            let file = path.file_name().unwrap_or(path.as_os_str());
            name.replacen(path.to_string_lossy().as_ref(), &file.to_string_lossy(), 1)
        });
        let is_built_in = members.iter().all(|plan| plan.footprint().is_some());
        let is_looped = run.repeat || is_built_in && run.warmup.0.is_none();
        let has_endless_members = is_looped && run.instructions != Measured::All;
        for plan in &mut members {
            if has_endless_members {
                plan.suit_to_looping();
            }
            if is_looped || run.warmup.0.is_none() || crate::steady::is_lived(settings) {
                plan.keep_for_rereading();
            }
        }
        let stamp = |plan: &Plan| {
            let Some(path) = plan.path() else { return (!plan.is_stream()).then_some(Json::Null) };
            let it = path.metadata().ok().filter(|_| !plan.is_stream())?;
            let times = [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
            Some(json!([it.size(), it.ino(), times]))
        };
        let (stamps, argument) = (members.iter().map(stamp).collect(), argument.to_owned());
        Ok(Self { name, members, is_looped, has_endless_members, argument, stamps })
    }

    /// What tells its records from any others, unless they come through a pipe.
    pub fn identity(&self) -> Option<Json> {
        Some(json!([self.argument, self.stamps.as_ref()?]))
    }

    fn open(
        &self,
        run: &RunSettings,
        is_looped: bool,
        progress: &Progress,
    ) -> Result<Vec<Box<dyn Workload>>> {
        let open = if is_looped { Plan::open_looped } else { Plan::open };
        let copies = self.members.iter().flat_map(|plan| std::iter::repeat_n(plan, run.copies));
        copies.map(|plan| open(plan, run.seed, progress)).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.members.iter().filter_map(|plan| Some(plan.path()?.to_string_lossy().into())).collect()
    }

    /// Refuses trace files whose beginnings show that `machine` cannot run them.
    pub fn check_traces(&self, machine: &Machine) -> Result<()> {
        let mut cores = 0;
        for plan in &self.members {
            let mut threads = plan.threads();
            if plan.path().is_some() && !plan.is_stream() {
                let trace = plan.open(machine.run.seed, &Progress::default())?;
                machine.compressibility.judge(trace.description())?;
                threads = trace.description().threads;
            }
            cores += threads * machine.run.copies;
        }
        require_cores(&self.name, cores, &machine.core)
    }
}

impl Machine {
    pub fn new(
        catalog: &Catalog,
        settings: &Settings,
        plans: &Plans,
        progress: &Progress,
    ) -> Result<Self> {
        let run: RunSettings = settings.section();
        let programs = plans.open(&run, false, progress)?;
        // Only now is it known how many threads a trace has.
        let cores = programs.iter().map(|program| program.description().threads).sum();
        require_cores(&plans.name, cores, &settings.section())?;
        let mut machine =
            Self::idle(catalog, settings, cores, run.copies * plans.members.len(), progress)?;
        programs.into_iter().for_each(|program| machine.load(program));
        for program in &machine.programs {
            machine.compressibility.judge(program.description())?;
        }
        if let [only] = machine.programs.as_slice()
            && only.description().physical
        {
            machine.caches.paging.keep_addresses();
        }
        Ok(machine)
    }

    /// The hardware, quickly, for whoever does not care about the first counters.
    pub fn unaged(catalog: &Catalog, settings: &Settings) -> Result<Self> {
        let mut settings = settings.clone();
        settings.set("counters.aged_region", "4KiB")?;
        settings.set("counters.aged_writes", "1")?;
        Self::idle(catalog, &settings, 1, 1, &Progress::default())
    }

    /// The hardware, with nothing to run.
    pub fn idle(
        catalog: &Catalog,
        settings: &Settings,
        cores: usize,
        programs: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let (run, dram): (RunSettings, DramSettings) = (settings.section(), settings.section());
        let line_size = settings.section::<LlcSettings>().line_size;
        if !line_size.0.is_power_of_two() {
            return Err(bad_input!("llc.line_size: must be 32B, 64B or 128B, got {line_size}"));
        }
        let paging = Paging::new(&settings.section(), dram.capacity, line_size, run.seed)?;
        let mut blueprint =
            catalog.blueprint_of(settings.clone(), dram.capacity.0 / line_size.0, run.seed);
        let (memory, link) = (Memory::new(&dram)?, settings.section());
        (blueprint.progress, blueprint.memory) =
            (progress.clone(), shape_of(&memory, &dram, &link));
        (blueprint.line_bytes, blueprint.spaces) = (line_size.0 as usize, programs);
        blueprint.has_workload = cores > 0;
        let mut engine = Engine::new(&blueprint, Mode { timed: false, exact: false })?;
        miss_curve::attach(&mut engine, &blueprint, &run.miss_curve)?;
        Ok(Self {
            run,
            sampling: settings.section(),
            core: settings.section(),
            programs: Vec::new(),
            streams: Vec::new(),
            caches: Caches::new(settings, cores, paging, &engine.scheme().profile())?,
            dram: memory,
            compressibility: Compressibility::new(&engine.scheme().profile()),
            engine,
            link: Link::new(&link, line_size.0 as usize),
            epochs: Epochs::default(),
            clock: Picos::ZERO,
            has_lived: false,
            skimmed: 0,
        })
    }

    /// Starts the workload again behind cold caches. The engine stays as it is, and so do the pages
    /// unless they are to be as in `paging`.
    pub fn restart(
        &mut self,
        settings: &Settings,
        plans: &Plans,
        paging: Option<Paging>,
        progress: &Progress,
    ) -> Result<()> {
        self.set_clock(false, Picos::ZERO);
        (self.programs, self.streams) = (Vec::new(), Vec::new());
        plans.open(&self.run, plans.is_looped, progress)?.into_iter().for_each(|it| self.load(it));
        let paging = paging.unwrap_or_else(|| self.caches.paging.clone());
        let profile = self.engine.scheme().profile();
        self.caches = Caches::new(settings, self.streams.len(), paging, &profile)?;
        Ok(())
    }

    /// Gives it an engine that has seen nothing.
    pub fn renew_engine(
        &mut self,
        catalog: &Catalog,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<()> {
        let (cores, programs) = (self.streams.len(), self.programs.len());
        self.engine = Self::idle(catalog, settings, cores, programs, progress)?.engine;
        Ok(())
    }

    /// Ends the warm-up. A core that has no entry in `ends` may go on for ever.
    pub fn begin_measuring(&mut self, ends: &[u64]) {
        self.set_clock(false, Picos::ZERO);
        self.engine.begin_measuring();
        self.caches.begin_measuring();
        (self.epochs, self.skimmed) = (Epochs::default(), 0);
        self.set_ends(|core| ends.get(core).copied().unwrap_or(u64::MAX));
    }

    /// Each core counts its instructions from here, up to its end.
    pub fn set_ends(&mut self, end_of: impl Fn(usize) -> u64) {
        for (core, stream) in self.streams.iter_mut().enumerate() {
            (stream.taken, stream.limit, stream.end) = (0, end_of(core), end_of(core));
        }
    }

    pub fn taken(&self) -> Vec<u64> {
        self.streams.iter().map(|stream| stream.taken).collect()
    }

    /// Whether untimed stretches need a measured pace, since something reacts to time.
    pub fn is_paced(&self) -> bool {
        self.run.nominal_ipc.0.is_none() && self.follows_clock()
    }

    pub fn follows_clock(&self) -> bool {
        self.engine.follows_clock() || self.caches.follows_clock()
    }

    /// Lets each core take so many more instructions before it pauses.
    pub fn allow(&mut self, instructions: u64) {
        for stream in &mut self.streams {
            stream.limit = (stream.taken + instructions).min(stream.end);
        }
    }

    /// Begins a timed or an untimed stretch, whose clock starts at `now`.
    pub fn set_clock(&mut self, timed: bool, now: Picos) {
        self.engine.set_clock(timed, now);
        self.caches.move_clock(std::mem::replace(&mut self.clock, now), now);
    }

    /// Gives each thread of `workload` the next core.
    pub fn load(&mut self, workload: Box<dyn Workload>) {
        let (description, program) = (workload.description(), self.programs.len());
        for thread in 0..description.threads {
            let origin = Origin {
                core: self.streams.len(),
                space: AddressSpace(program as u8),
                filtered: description.filtered,
            };
            self.streams.push(Stream::new(
                origin,
                program,
                thread,
                description.pacing,
                self.dram.clock(),
            ));
        }
        self.programs.push(workload);
    }
}

fn shape_of(memory: &Memory, settings: &DramSettings, link: &LinkSettings) -> MemoryShape {
    let (ranks, rank_of) = memory.ranks();
    let mut shape = MemoryShape::default();
    (shape.peak_bytes_per_second, shape.burst) = (memory.peak_bytes_per_second(), memory.burst());
    (shape.channels, shape.interleave) = (memory.channels(), settings.interleave);
    (shape.latency, shape.granule) = (memory.unloaded_latency(), memory.granule());
    shape.ranks = ranks;
    if link.link == LinkPlace::EngineAtHost {
        shape.latency += link.down_latency + link.up_latency;
        let both_ways = (link.down_gb_per_s + link.up_gb_per_s) * 1e9;
        shape.peak_bytes_per_second = shape.peak_bytes_per_second.min(both_ways);
    }
    shape.rank_of = Rc::new(move |line| rank_of(line.address()));
    shape
}

fn require_cores(workload: &str, cores: usize, core: &CoreSettings) -> Result<()> {
    if cores > core.count {
        return Err(bad_input!(
            "{workload} needs {cores} cores, one for each thread of each copy, but core.count is {}",
            core.count
        ));
    }
    Ok(())
}

/// Nobody tampers in a simulation, so a fault means that the counters are too short for the run.
pub(crate) fn refusal(fault: Fault) -> Error {
    match fault {
        Fault::Exhausted(_) => {
            bad_input!("{fault}: the scheme's counters are too narrow for this run")
        }
        _ => Error::Failed(fault.to_string()),
    }
}
