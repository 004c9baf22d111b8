//! Everything that a run consists of, put together and checked.

use std::rc::Rc;

use cipherline_base::settings::Settings;
use cipherline_base::{Error, Picos, Progress, Result, Size, bad_input};
use cipherline_dram::{DramSettings, Memory};
use cipherline_engine::{AddressSpace, Blueprint, Catalog, Engine, Fault, MemoryShape, Mode};
use cipherline_workload::{Plan, Workload};

use crate::caches::{Caches, Origin};
use crate::contents::Compressibility;
use crate::epochs::Epochs;
use crate::miss_curve;
use crate::paging::Paging;
use crate::sampling::SamplingSettings;
use crate::settings::{CoreSettings, LlcSettings, RunSettings};
use crate::stream::Stream;
use crate::timed::{Link, LinkPlace, LinkSettings};

/// A workload argument that fits the machine.
pub(crate) struct Plans {
    /// The argument without the folders of its traces.
    pub name: String,
    pub members: Vec<Plan>,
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
}

impl Plans {
    pub fn new(argument: &str, settings: &Settings) -> Result<Self> {
        let (run, core, dram): (RunSettings, CoreSettings, DramSettings) =
            (settings.section(), settings.section(), settings.section());
        let members = Plan::parse(argument, run.format.0.as_deref())?;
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
        Ok(Self { name, members })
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
        let copies = plans.members.iter().flat_map(|plan| std::iter::repeat_n(plan, run.copies));
        let programs: Vec<_> =
            copies.map(|plan| plan.open(run.seed, progress)).collect::<Result<_>>()?;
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
        settings.set("counters.start", "fresh")?;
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
        let mut blueprint = Blueprint::new(
            catalog.clone(),
            settings.clone(),
            dram.capacity.0 / line_size.0,
            run.seed,
        );
        let (memory, link) = (Memory::new(&dram)?, settings.section());
        (blueprint.progress, blueprint.memory) =
            (progress.clone(), shape_of(&memory, &dram, &link));
        (blueprint.line_bytes, blueprint.spaces) = (line_size.0 as usize, programs);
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
            compressibility: Compressibility::new(settings, &engine.scheme().profile()),
            engine,
            link: Link::new(&link, line_size.0 as usize),
            epochs: Epochs::default(),
            clock: Picos::ZERO,
        })
    }

    /// Ends the warm-up.
    pub fn begin_measuring(&mut self) {
        self.set_clock(false, Picos::ZERO);
        self.engine.begin_measuring();
        self.caches.begin_measuring();
        let end = self.run.instructions.0.unwrap_or(u64::MAX);
        for stream in &mut self.streams {
            (stream.taken, stream.limit, stream.end) = (0, end, end);
        }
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

/// How far the measurement has got, if that is known.
pub(crate) fn fraction_measured(
    streams: &[Stream],
    programs: &[Box<dyn Workload>],
    has_warmed_up: bool,
) -> Option<f64> {
    let of_stream = |stream: &Stream| {
        let of_limit = (stream.end != u64::MAX).then(|| stream.taken as f64 / stream.end as f64);
        match (of_limit, programs[stream.program].fraction_done()) {
            (Some(of_limit), Some(of_workload)) if !has_warmed_up => {
                Some(of_limit.max(of_workload))
            }
            (of_limit, of_workload) => of_limit.or(of_workload),
        }
    };
    streams.iter().map(of_stream).sum::<Option<f64>>().map(|sum| sum / streams.len() as f64)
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
