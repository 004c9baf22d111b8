//! The event loop of a timed run. Time jumps from one event to the next; nothing ticks.

mod latency;
mod memory_system;
mod window;

use std::collections::VecDeque;

use cipherline_base::{Error, Picos, Progress, Ready, Result, StepId, Timeline};
use cipherline_engine::Request;
use cipherline_workload::{Kind, Workload};

pub(crate) use self::latency::Latencies;
use self::memory_system::{MemorySystem, Notice, Transaction};
use self::window::Window;
use crate::caches::{Below, Caches};
use crate::machine::{Machine, fraction_measured};
use crate::stream::Stream;

/// How far a core may run ahead of the clock. It bounds how far out of order the cores' accesses
/// reach the shared cache; what they send to memory leaves at its exact time.
const RUN_AHEAD: Picos = Picos(200_000);
const EVENTS_PER_REPORT: u64 = 1 << 12;

/// What a timed run measured.
pub(crate) struct Timing {
    /// When each core finished.
    pub ends: Vec<Picos>,
    pub latencies: Latencies,
    pub dram: cipherline_dram::Stats,
}

#[derive(Clone, Copy)]
enum Action {
    Wake { core: u8 },
    Read { core: u8, request: Request },
    Write { core: u8, request: Request },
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
    miss_registers: usize,
    write_buffer: usize,
    latencies: Latencies,
}

/// Runs the measured window.
pub(crate) fn measure(machine: &mut Machine, progress: &Progress) -> Result<Timing> {
    machine.begin_measuring(true);
    let has_warmed_up = machine.run.warmup > 0;
    let mut simulation = Simulation::new(machine);
    let mut events = 0;
    while simulation.step()? {
        if events % EVENTS_PER_REPORT == 0 {
            progress.report(
                "simulating",
                fraction_measured(simulation.streams, simulation.programs, has_warmed_up),
            )?;
        }
        events += 1;
    }
    let Simulation { cores, latencies, .. } = simulation;
    let ends: Vec<_> = cores.iter().map(|core| core.end).collect();
    let dram = machine.dram.stats(ends.iter().copied().max().unwrap_or_default());
    let issued = machine.engine.traffic().total();
    if issued != dram.completed
        || !machine.engine.is_idle()
        || cores.iter().any(|core| core.state != State::Done)
    {
        let completed = dram.completed;
        return Err(Error::Failed(format!(
            "the simulation stalled: {issued} requests issued, {completed} completed"
        )));
    }
    Ok(Timing { ends, latencies, dram })
}

impl<'a> Simulation<'a> {
    fn new(machine: &'a mut Machine) -> Self {
        let Machine { core: settings, streams, programs, caches, engine, dram, .. } = machine;
        let mut timeline = Timeline::default();
        let start = |stream: &Stream| {
            timeline.when(Ready::NOW, Ready::NOW, Action::Wake { core: stream.origin.core as u8 });
            Core {
                window: Window::new(settings),
                left_behind: VecDeque::new(),
                misses: 0,
                waiting_misses: VecDeque::new(),
                first_clock: stream.clock,
                state: State::Running,
                end: Picos::ZERO,
            }
        };
        Self {
            cores: streams.iter().map(start).collect(),
            timeline,
            streams,
            programs,
            caches,
            memory: MemorySystem::new(engine, dram),
            miss_registers: settings.miss_registers,
            write_buffer: settings.write_buffer,
            latencies: Latencies::default(),
        }
    }

    /// Handles all that happens at the next point in time, if there is one.
    #[inline]
    fn step(&mut self) -> Result<bool> {
        let now = self.timeline.next_due().min(self.memory.next_event());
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
                    self.replay(core.into())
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
                self.submit(core, Some(step), request, false)
            }
            Action::Write { core, request } => self.submit(core, Some(step), request, true),
        }
    }

    #[inline]
    fn submit(
        &mut self,
        core: u8,
        step: Option<StepId>,
        request: Request,
        is_write: bool,
    ) -> Result<()> {
        self.memory.submit(Transaction {
            request,
            is_write,
            core,
            step,
            issued: self.timeline.now(),
        })
    }

    #[inline]
    fn heed(&mut self, notice: Notice) -> Result<()> {
        let now = self.timeline.now();
        match notice {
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
                    Some((step, request)) => self.submit(core, Some(step), request, false)?,
                    None => state.misses -= 1,
                }
            }
        }
        Ok(())
    }

    /// Dispatches a core's records until it must wait.
    fn execute(&mut self, index: usize) -> Result<()> {
        let Self { timeline, streams, programs, caches, .. } = self;
        let (core, stream) = (&mut self.cores[index], &mut streams[index]);
        let workload = programs[stream.program].as_mut();
        let horizon = timeline.now() + RUN_AHEAD;
        let awaited = loop {
            if let Some(oldest) = core.oldest_beyond(self.write_buffer - 1, timeline) {
                break oldest;
            }
            let Some(record) = stream.peek(workload)? else {
                match core.drain(timeline) {
                    Some(unfinished) => break unfinished,
                    None => return self.stop(index, State::Done),
                }
            };
            let dispatched = match core.window.dispatch(&record, timeline) {
                Ok(time) if time > horizon => break Ready::at(time),
                Ok(time) => time,
                Err(load) => break load,
            };
            stream.take(&record);
            core.window.take(&record);
            match record.kind {
                Kind::Compute => {}
                Kind::Barrier => match core.drain(timeline) {
                    Some(unfinished) => break unfinished,
                    None => return self.stop(index, State::AtBarrier),
                },
                _ => {
                    let start = timeline.after(
                        Ready::at(dispatched),
                        core.window.producer_of(&record),
                        Picos::ZERO,
                    );
                    let is_load = record.kind == Kind::Load;
                    let mut port = Port {
                        timeline,
                        left_behind: &mut core.left_behind,
                        core: index as u8,
                        is_load,
                    };
                    let done = caches.access(stream.origin, &record, start, &mut port)?;
                    if is_load {
                        core.window.await_load(done);
                    }
                }
            }
        };
        timeline.when(awaited, Ready::NOW, Action::Wake { core: index as u8 });
        Ok(())
    }

    /// Stops a core, and lets its program through a barrier if no other thread is still running.
    fn stop(&mut self, index: usize, state: State) -> Result<()> {
        (self.cores[index].state, self.cores[index].end) = (state, self.timeline.now());
        let program = self.streams[index].program;
        let threads =
            || (0..self.cores.len()).filter(|&core| self.streams[core].program == program);
        if threads().all(|core| self.cores[core].state != State::Running) {
            for core in threads()
                .filter(|&core| self.cores[core].state == State::AtBarrier)
                .collect::<Vec<_>>()
            {
                self.streams[core].pass_barrier();
                self.cores[core].state = State::Running;
                self.cores[core].window.stall_until(self.timeline.now());
                self.timeline.when(Ready::NOW, Ready::NOW, Action::Wake { core: core as u8 });
            }
        }
        Ok(())
    }

    /// Offers a memory trace's next request if its clock has come.
    #[inline]
    fn replay(&mut self, index: usize) -> Result<()> {
        let stream = &mut self.streams[index];
        let Some(record) = stream.peek(self.programs[stream.program].as_mut())? else {
            self.cores[index].state = State::Done;
            return Ok(());
        };
        let due = self.memory.clock() * record.clock.saturating_sub(self.cores[index].first_clock);
        if due > self.timeline.now() {
            self.timeline.when(Ready::at(due), Ready::NOW, Action::Wake { core: index as u8 });
            return Ok(());
        }
        stream.take(&record);
        let request = self.caches.bypass(stream.origin, &record)?;
        self.submit(index as u8, None, request, record.kind != Kind::Load)
    }

    /// A memory trace offers its next request one DRAM clock after the last was taken.
    #[inline]
    fn offer_next(&mut self, index: usize) -> Result<()> {
        let next = self.timeline.now() + self.memory.clock();
        self.cores[index].end = self.cores[index].end.max(next);
        self.timeline.when(Ready::at(next), Ready::NOW, Action::Wake { core: index as u8 });
        Ok(())
    }
}

impl Core {
    /// Stalls until at most `room` accesses are left behind. Returns one that must be waited for.
    #[inline]
    fn oldest_beyond(&mut self, room: usize, timeline: &Timeline<Action>) -> Option<Ready> {
        while self.left_behind.len() > room {
            let Some(time) = timeline.time_of(self.left_behind[0]) else {
                return Some(self.left_behind[0]);
            };
            self.window.stall_until(time);
            self.left_behind.pop_front();
        }
        None
    }

    /// What must be waited for before everything that the core began has finished.
    fn drain(&mut self, timeline: &Timeline<Action>) -> Option<Ready> {
        match self.window.drain(timeline) {
            Err(load) => Some(load),
            Ok(end) if end > timeline.now() => Some(Ready::at(end)),
            Ok(_) => self.oldest_beyond(0, timeline),
        }
    }
}

/// One access's way to memory.
struct Port<'a> {
    timeline: &'a mut Timeline<Action>,
    left_behind: &'a mut VecDeque<Ready>,
    core: u8,
    is_load: bool,
}

impl Below for Port<'_> {
    #[inline]
    fn after(&mut self, a: Ready, b: Ready, delay: Picos) -> Ready {
        self.timeline.after(a, b, delay)
    }

    #[inline]
    fn read(&mut self, request: Request, start: Ready) -> Result<Ready> {
        let released =
            self.timeline.when(start, Ready::NOW, Action::Read { core: self.core, request });
        if request.is_prefetch || !self.is_load {
            self.left_behind.push_back(released);
        }
        Ok(released)
    }

    #[inline]
    fn write(&mut self, request: Request, start: Ready) -> Result<()> {
        let admitted =
            self.timeline.when(start, Ready::NOW, Action::Write { core: self.core, request });
        self.left_behind.push_back(admitted);
        Ok(())
    }
}
