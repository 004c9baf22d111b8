//! Everything that a run consists of, put together and checked.

use cipherline_base::settings::Settings;
use cipherline_base::{Picos, Progress, Result, bad_input};
use cipherline_dram::DramSettings;
use cipherline_engine::{AddressSpace, Catalog, Engine};
use cipherline_workload::Workload;

use crate::branches::{BranchStats, Branches};
use crate::caches::{Caches, Hosting, Origin};
use crate::contents::Compressibility;
use crate::epochs::Epochs;
use crate::memory::{Controllers, Purpose};
use crate::opener::Opener;
use crate::paging::Paging;
use crate::plans::{Plans, require_cores};
use crate::settings::{CoreSettings, FabricSettings, LlcSettings, RunSettings, SamplingSettings};
use crate::stream::Stream;
use crate::tape::Tape;

pub(crate) struct Machine {
    pub run: RunSettings,
    pub sampling: SamplingSettings,
    pub core: CoreSettings,
    /// Each copy of each member of the mix, in an address space of its own.
    pub programs: Vec<Box<dyn Workload>>,
    pub openers: Vec<Opener>,
    /// One for each busy core.
    pub streams: Vec<Stream>,
    pub branches: Vec<Branches>,
    pub caches: Caches,
    pub compressibility: Compressibility,
    pub fabric: FabricSettings,
    pub memory: Controllers,
    pub epochs: Epochs,
    /// The time that the engine and the caches were last told, which is nominal while untimed.
    pub clock: Picos,
    /// Whether a rehearsal has aged the counters.
    pub has_lived: bool,
    /// Instructions of all cores that the measurement has passed over.
    pub skimmed: u64,
    /// Records what the engines are told while untimed.
    pub tape: Option<Tape>,
}

impl Machine {
    pub fn new(
        catalog: &Catalog,
        settings: &Settings,
        plans: &Plans,
        progress: &Progress,
    ) -> Result<Self> {
        let run: RunSettings = settings.section();
        let openers = plans.openers(&run, false, progress);
        let programs: Vec<_> = openers.iter().map(Opener::open).collect::<Result<_>>()?;
        // Only now is it known how many threads a trace has.
        let cores = programs.iter().map(|program| program.description().threads).sum();
        require_cores(&plans.name, cores, &settings.section())?;
        let mut machine =
            Self::idle(catalog, settings, cores, run.copies * plans.members.len(), progress)?;
        programs.into_iter().for_each(|program| machine.load(program));
        machine.openers = openers;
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

    /// The hardware, quickly, to be asked about and never run.
    pub fn unaged(catalog: &Catalog, settings: &Settings) -> Result<Self> {
        let mut settings = settings.clone();
        settings.set("counters.aged_region", "4KiB")?;
        settings.set("counters.aged_writes", "1")?;
        Self::with_caches(Caches::hollow, catalog, &settings, (1, 1), &Progress::default())
    }

    /// The hardware, with nothing to run.
    pub fn idle(
        catalog: &Catalog,
        settings: &Settings,
        cores: usize,
        programs: usize,
        progress: &Progress,
    ) -> Result<Self> {
        Self::with_caches(Caches::new, catalog, settings, (cores, programs), progress)
    }

    fn with_caches(
        caches: fn(&Settings, usize, Paging, Hosting) -> Result<Caches>,
        catalog: &Catalog,
        settings: &Settings,
        (cores, programs): (usize, usize),
        progress: &Progress,
    ) -> Result<Self> {
        let (run, dram): (RunSettings, DramSettings) = (settings.section(), settings.section());
        // Only the traces know which of these count, and say so once they are open.
        settings.note_read("trace.");
        let line_size = settings.section::<LlcSettings>().line_size;
        if !line_size.0.is_power_of_two() {
            return Err(bad_input!("llc.line_size: must be 32B, 64B or 128B, got {line_size}"));
        }
        let paging = Paging::new(&settings.section(), dram.capacity, line_size, run.seed)?;
        let memory = Controllers::new(&Purpose {
            catalog,
            settings,
            line_size,
            page_size: paging.largest_page(),
            spaces: programs,
            has_workload: cores > 0,
            progress,
        })?;
        Ok(Self {
            run,
            sampling: settings.section(),
            core: settings.section(),
            programs: Vec::new(),
            openers: Vec::new(),
            streams: Vec::new(),
            branches: Vec::new(),
            caches: caches(settings, cores, paging, Hosting::asked(|is| memory.any(is)))?,
            compressibility: Compressibility::new(memory.find_profile(|it| it.needs_contents)),
            fabric: settings.section(),
            memory,
            epochs: Epochs::default(),
            clock: Picos::ZERO,
            has_lived: false,
            skimmed: 0,
            tape: None,
        })
    }

    /// Refuses trace files whose beginnings show that it cannot run them. Says whether all of
    /// the workload is known to be filtered.
    pub fn check_traces(&self, plans: &Plans) -> Result<bool> {
        let (mut cores, mut filtered) = (0, 0);
        for plan in &plans.members {
            let mut threads = plan.threads();
            if plan.path().is_some() && !plan.is_stream() {
                let trace = plan.open(self.run.seed, &Progress::default())?;
                self.compressibility.judge(trace.description())?;
                threads = trace.description().threads;
                filtered += usize::from(trace.description().filtered);
            }
            cores += threads * self.run.copies;
        }
        require_cores(&plans.name, cores, &self.core).map(|()| filtered == plans.members.len())
    }

    /// Starts the workload again behind cold caches. The engines stay as they are, and so do the pages
    /// unless they are to be as in `paging`.
    pub fn restart(
        &mut self,
        settings: &Settings,
        openers: Vec<Opener>,
        paging: Option<Paging>,
    ) -> Result<()> {
        self.set_clock(false, Picos::ZERO);
        (self.programs, self.streams, self.branches) = Default::default();
        openers.iter().try_for_each(|opener| opener.open().map(|program| self.load(program)))?;
        self.openers = openers;
        let paging = paging.unwrap_or_else(|| self.caches.paging.clone());
        let hosting = Hosting::asked(|is| self.memory.any(is));
        self.caches = Caches::new(settings, self.streams.len(), paging, hosting)?;
        Ok(())
    }

    /// Gives it engines that have seen nothing.
    pub fn renew_engines(
        &mut self,
        catalog: &Catalog,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<()> {
        let (cores, programs) = (self.streams.len(), self.programs.len());
        let fresh = Self::idle(catalog, settings, cores, programs, progress)?.memory.all;
        self.memory.engines_mut().zip(fresh).for_each(|(engine, fresh)| *engine = fresh.engine);
        Ok(())
    }

    /// Ends the warm-up. A core that has no entry in `ends` may go on for ever.
    pub fn begin_measuring(&mut self, ends: &[u64]) {
        self.set_clock(false, Picos::ZERO);
        self.memory.engines_mut().for_each(Engine::begin_measuring);
        self.caches.begin_measuring();
        self.branches.iter_mut().for_each(|core| core.stats = BranchStats::default());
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

    /// Whether a tracer has shared out the threads of one of its programs among cores.
    pub fn is_scheduled(&self) -> bool {
        self.programs.iter().any(|program| program.description().is_scheduled)
    }

    /// A live program is offered every core, before it is known how many it needs.
    pub fn is_used(&self, stream: &Stream) -> bool {
        stream.taken > 0 || !self.programs[stream.program].description().is_scheduled
    }

    pub fn cores_used_by(&self, program: usize) -> usize {
        self.streams.iter().filter(|it| it.program == program && self.is_used(it)).count().max(1)
    }

    /// Whether untimed stretches need a measured pace, since something reacts to time.
    pub fn is_paced(&self) -> bool {
        self.run.nominal_ipc.0.is_none() && self.follows_clock()
    }

    pub fn follows_clock(&self) -> bool {
        self.memory.engines().any(Engine::follows_clock) || self.caches.follows_clock()
    }

    /// Starts again each member of a mix that a warm-up has used up, so that it is measured too.
    pub fn renew_ended(&mut self) -> Result<()> {
        for (index, program) in self.programs.iter_mut().enumerate() {
            let mut has_ended = true;
            for stream in self.streams.iter_mut().filter(|stream| stream.program == index) {
                has_ended &= stream.is_at_end(program.as_mut())?;
            }
            if has_ended {
                *program = self.openers[index].open()?;
                self.streams.iter_mut().filter(|it| it.program == index).for_each(Stream::rewind);
            }
        }
        Ok(())
    }

    /// Lets each core take so many more instructions before it pauses, less any that it ran ahead.
    pub fn allow(&mut self, instructions: u64) {
        for stream in &mut self.streams {
            let taken_ahead = stream.ahead.min(instructions);
            stream.ahead -= taken_ahead;
            stream.limit = (stream.taken + instructions - taken_ahead).min(stream.end);
        }
    }

    /// How many whole `step`s every core can take without touching memory.
    pub fn idle_steps(&mut self, step: u64) -> Result<u64> {
        let mut fewest = None::<u64>;
        for stream in &mut self.streams {
            match stream.gap(self.programs[stream.program].as_mut())? {
                Some(gap) if gap < step => return Ok(0),
                Some(gap) => fewest = Some(fewest.map_or(gap, |fewest| fewest.min(gap))),
                None => {}
            }
        }
        Ok(fewest.unwrap_or(0) / step)
    }

    /// Begins a timed or an untimed stretch, whose clock starts at `now`.
    pub fn set_clock(&mut self, timed: bool, now: Picos) {
        self.memory.engines_mut().for_each(|engine| engine.set_clock(timed, now));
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
            self.branches.push(Branches::new(self.core.branch_predictor));
            self.streams.push(Stream::new(
                origin,
                program,
                thread,
                description.pacing,
                self.memory.clock(),
                1 << self.caches.line_shift,
            ));
        }
        self.programs.push(workload);
    }
}
