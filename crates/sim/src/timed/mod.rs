//! The event loop of a timed run. Time jumps from one event to the next; nothing ticks.

mod execute;
mod latency;
mod memory_system;
mod replay;
mod window;

use std::collections::VecDeque;

use cipherline_base::{Error, Picos, Progress, Ready, Result, StepId, Timeline, bad_input};
use cipherline_engine::Request;
use cipherline_workload::Workload;

pub(crate) use self::latency::Latencies;
use self::memory_system::{MemorySystem, Notice, Transaction};
use self::window::Window;
use crate::caches::{Caches, Errand};
use crate::contents::Compressibility;
use crate::machine::{Machine, fraction_measured};
use crate::stream::Stream;

const EVENTS_PER_REPORT: u64 = 1 << 12;
/// Leaves room for the longest record at the slowest clock before time would overflow.
const LONGEST_RUN: Picos = Picos(1 << 62);

/// What a timed run measured.
pub(crate) struct Timing {
    /// When each core finished.
    pub ends: Vec<Picos>,
    /// When the run did: later than every core, if a final check followed.
    pub end: Picos,
    pub latencies: Latencies,
    pub dram: cipherline_dram::Stats,
}

#[derive(Clone, Copy)]
enum Action {
    Wake { core: u8 },
    Read { core: u8, request: Request },
    Post { core: u8, errand: Errand, request: Request },
}

struct Core {
    window: Window,
    /// Store misses, prefetches and write-backs that may not have finished.
    left_behind: VecDeque<Ready>,
    /// Misses in memory, and those that wait for a register.
    misses: usize,
    waiting_misses: VecDeque<(StepId, Request)>,
    /// For a memory trace, the clock at which the measurement began.
    first_clock: u64,
    /// A miss of its own that it sleeps on, with no wake-up in the timeline.
    awaited: Option<Ready>,
    state: State,
    end: Picos,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Done,
}

struct Simulation<'a> {
    timeline: Timeline<Action>,
    cores: Vec<Core>,
    streams: &'a mut [Stream],
    programs: &'a mut [Box<dyn Workload>],
    caches: &'a mut Caches,
    memory: MemorySystem<'a>,
    compressibility: Compressibility,
    miss_registers: usize,
    write_buffer: usize,
    latencies: Latencies,
    unawaited: VecDeque<Ready>,
}

/// Runs the measured window.
pub(crate) fn measure(machine: &mut Machine, progress: &Progress) -> Result<Timing> {
    machine.begin_measuring(true);
    let has_warmed_up = machine.run.warmup > 0;
    let mut simulation = Simulation::new(machine);
    simulation.run(progress, has_warmed_up)?;
    let ends: Vec<_> = simulation.cores.iter().map(|core| core.end).collect();
    let mut end = ends.iter().copied().max().unwrap_or_default();
    if simulation.memory.finish(end.max(simulation.timeline.now()))? {
        simulation.run(progress, has_warmed_up)?;
        end = simulation.timeline.now();
    }
    let Simulation { cores, latencies, .. } = simulation;
    let dram = machine.dram.stats(end);
    let issued = machine.engine.traffic().total();
    if issued != dram.completed
        || !machine.engine.is_idle()
        || cores.iter().any(|core| core.state == State::Running)
    {
        let completed = dram.completed;
        return Err(Error::Failed(format!(
            "the simulation stalled: {issued} requests issued, {completed} completed"
        )));
    }
    Ok(Timing { ends, end, latencies, dram })
}

#[cold]
fn too_long() -> Error {
    bad_input!("the run lasts over 53 days of simulated time; shorten it with run.instructions")
}

impl<'a> Simulation<'a> {
    fn new(machine: &'a mut Machine) -> Self {
        let Machine {
            core: settings,
            streams,
            programs,
            caches,
            compressibility,
            engine,
            dram,
            ..
        } = machine;
        let mut timeline = Timeline::default();
        let start = |stream: &Stream| {
            timeline.when(Ready::NOW, Ready::NOW, Action::Wake { core: stream.origin.core as u8 });
            Core {
                window: Window::new(settings),
                left_behind: VecDeque::new(),
                misses: 0,
                waiting_misses: VecDeque::new(),
                first_clock: stream.clock,
                awaited: None,
                state: State::Running,
                end: Picos::ZERO,
            }
        };
        Self {
            cores: streams.iter().map(start).collect(),
            timeline,
            streams,
            programs,
            memory: MemorySystem::new(engine, dram, caches.line_shift),
            caches,
            compressibility: *compressibility,
            miss_registers: settings.miss_registers,
            write_buffer: settings.write_buffer,
            latencies: Latencies::default(),
            unawaited: VecDeque::new(),
        }
    }

    fn run(&mut self, progress: &Progress, has_warmed_up: bool) -> Result<()> {
        let mut events = 0;
        while self.step()? {
            if events % EVENTS_PER_REPORT == 0 {
                progress.report(
                    "simulating",
                    fraction_measured(self.streams, self.programs, has_warmed_up),
                )?;
            }
            events += 1;
            if self.timeline.now() > LONGEST_RUN {
                return Err(too_long());
            }
        }
        Ok(())
    }

    /// Handles all that happens at the next point in time, if there is one.
    #[inline]
    fn step(&mut self) -> Result<bool> {
        let now = self.timeline.next_due().min(self.memory.deadline());
        if now == Picos::NEVER {
            return Ok(false);
        }
        self.timeline.advance(now);
        self.memory.advance(now)?;
        loop {
            if let Some(notice) = self.memory.take_notice() {
                self.heed(notice)?;
            } else if let Some((step, action)) = self.timeline.start_due() {
                self.start(step, action)?;
            } else {
                return Ok(true);
            }
        }
    }

    #[inline]
    fn start(&mut self, step: StepId, action: Action) -> Result<()> {
        match action {
            Action::Wake { core } => {
                self.timeline.finish(step, self.timeline.now());
                if self.streams[usize::from(core)].is_clocked {
                    self.replay(core.into(), self.timeline.now())
                } else {
                    self.execute(core.into())
                }
            }
            Action::Read { core, request } => {
                let state = &mut self.cores[usize::from(core)];
                if state.misses == self.miss_registers {
                    state.waiting_misses.push_back((step, request));
                    return Ok(());
                }
                state.misses += 1;
                self.submit(core, step, request, Errand::Read)
            }
            Action::Post { core, errand, request } => self.submit(core, step, request, errand),
        }
    }

    #[inline(always)]
    fn submit(&mut self, core: u8, step: StepId, request: Request, errand: Errand) -> Result<()> {
        self.memory.submit(Transaction {
            request: self.compressibility.mark(self.programs, request),
            errand,
            core,
            step: Some(step),
            issued: self.timeline.now(),
        })
    }

    #[inline]
    fn heed(&mut self, notice: Notice) -> Result<()> {
        let now = self.timeline.now();
        match notice {
            Notice::Lodger(line) => self.lodge(line)?,
            Notice::Admitted(Transaction { step: Some(step), .. }) => {
                self.timeline.finish(step, now)
            }
            Notice::Admitted(Transaction { step: None, core, .. }) => {
                self.offer_next(core.into())?
            }
            Notice::Released(Transaction { request, core, step, issued, .. }) => {
                if !request.is_prefetch {
                    self.latencies.record(now - issued);
                }
                let state = &mut self.cores[usize::from(core)];
                let Some(step) = step else {
                    state.end = state.end.max(now);
                    return Ok(());
                };
                self.timeline.finish(step, now);
                match state.waiting_misses.pop_front() {
                    Some((step, request)) => self.submit(core, step, request, Errand::Read)?,
                    None => state.misses -= 1,
                }
                let has_come = |load: &mut Ready| self.timeline.time_of(*load).is_some();
                if self.cores[usize::from(core)].awaited.take_if(has_come).is_some() {
                    self.execute(core.into())?;
                }
            }
        }
        Ok(())
    }
}
