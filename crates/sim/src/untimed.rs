//! Running without a clock: warm-up and lifetime mode. Cores take turns, a slice each.

use cipherline_base::{Count, Picos, Progress, Ready, Result, bad_input};
use cipherline_engine::{Engine, Request};
use cipherline_workload::{Kind, Record, Workload};

use crate::caches::{Below, Caches, Errand, Origin};
use crate::contents::Compressibility;
use crate::machine::{Machine, fraction_measured, refusal};
use crate::stream;

/// Instructions, or requests of a memory trace, in one turn.
const SLICE: u64 = 1_000;
const TURNS_PER_REPORT: u64 = 64;

/// Why a core's turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Slice,
    Barrier,
    Done,
}

struct Untimed<'a> {
    engine: &'a mut Engine,
    programs: &'a [Box<dyn Workload>],
    compressibility: &'a Compressibility,
}

impl Below for Untimed<'_> {
    #[inline]
    fn after(&mut self, _: Ready, _: Ready, _: Picos) -> Ready {
        Ready::NOW
    }

    #[inline]
    fn read(&mut self, request: Request, _: Ready) -> Result<Ready> {
        self.post(Errand::Read, request, Ready::NOW).map(|()| Ready::NOW)
    }

    #[inline]
    fn has_come(&self, _: Ready, _: Ready) -> bool {
        true
    }

    #[inline]
    fn engine(&mut self) -> &mut Engine {
        self.engine
    }

    #[inline]
    fn post(&mut self, errand: Errand, request: Request, _: Ready) -> Result<()> {
        errand.submit(self.engine, self.compressibility.mark(self.programs, request), 0)
    }
}

impl Untimed<'_> {
    #[inline(always)]
    fn access(&mut self, caches: &mut Caches, origin: Origin, record: &Record) -> Result<()> {
        caches.access(origin, record, Ready::NOW, self)?;
        self.take_in_lodgers(caches)
    }

    #[inline(always)]
    fn take_in_lodgers(&mut self, caches: &mut Caches) -> Result<()> {
        while let Some(line) = self.engine.take_lodger() {
            caches.lodge(line, self)?;
        }
        Ok(())
    }
}

/// Runs the warm-up. The threads of a program share theirs, since one may wait for another.
pub(crate) fn warm_up(machine: &mut Machine, progress: &Progress) -> Result<()> {
    let warmup = machine.run.warmup;
    if warmup == 0 {
        return Ok(());
    }
    let mut left: Vec<u64> = machine
        .programs
        .iter()
        .map(|program| program.description().threads as u64 * warmup)
        .collect();
    let total = warmup * machine.streams.len() as u64;
    let report = |machine: &mut Machine| {
        let taken: u64 = machine.streams.iter().map(|stream| stream.taken).sum();
        progress.report("warming up", Some(taken as f64 / total as f64))
    };
    machine.streams.iter_mut().for_each(|stream| stream.limit = u64::MAX);
    run(machine, &mut left, nominal_instruction_ps(machine), report)?;
    for (index, program) in machine.programs.iter_mut().enumerate() {
        let (mut length, mut has_ended, mut unit) = (0, true, "instructions");
        for stream in machine.streams.iter_mut().filter(|stream| stream.program == index) {
            length += stream.taken;
            has_ended &= stream.is_at_end(program.as_mut())?;
            unit = if stream.is_clocked { "requests" } else { unit };
        }
        if has_ended {
            let description = program.description();
            return Err(bad_input!(
                "the warm-up of {} leaves nothing to measure: {} ends after {} {unit} per core",
                Count(warmup),
                description.name,
                length / description.threads as u64
            ));
        }
    }
    Ok(())
}

/// Runs the measured window in lifetime mode.
pub(crate) fn measure(machine: &mut Machine, progress: &Progress) -> Result<()> {
    machine.begin_measuring();
    let report = |machine: &mut Machine| {
        machine.epochs.note(&machine.streams, machine.engine.traffic(), None);
        report_measured(machine, progress)
    };
    run(
        machine,
        &mut vec![u64::MAX; machine.programs.len()],
        nominal_instruction_ps(machine),
        report,
    )?;
    machine.engine.finish().map_err(refusal)?;
    machine.epochs.finish(&machine.streams, machine.engine.traffic(), None);
    Ok(())
}

/// Runs each core to its limit, between two timed windows.
pub(crate) fn run_stretch(
    machine: &mut Machine,
    instruction_ps: f64,
    progress: &Progress,
) -> Result<()> {
    machine.set_clock(false, Picos::ZERO);
    let mut left = vec![u64::MAX; machine.programs.len()];
    run(machine, &mut left, instruction_ps, |machine| report_measured(machine, progress))
}

pub(crate) fn nominal_instruction_ps(machine: &Machine) -> f64 {
    1e12 / (machine.core.frequency.0 as f64 * machine.run.nominal_ipc)
}

fn report_measured(machine: &Machine, progress: &Progress) -> Result<()> {
    let done = fraction_measured(&machine.streams, &machine.programs, machine.run.warmup > 0);
    progress.report("simulating", done)
}

/// Runs until each program has used what is `left` to it, or each of its cores is at its limit.
fn run(
    machine: &mut Machine,
    left: &mut [u64],
    instruction_ps: f64,
    report: impl Fn(&mut Machine) -> Result<()>,
) -> Result<()> {
    let limits: Vec<u64> = machine.streams.iter().map(|stream| stream.limit).collect();
    let first_taken: Vec<u64> = machine.streams.iter().map(|stream| stream.taken).collect();
    let first_clocks: Vec<u64> = machine.streams.iter().map(|stream| stream.clock).collect();
    let mut stops = vec![Stop::Slice; machine.streams.len()];
    let mut turns = 0;
    while stops.contains(&Stop::Slice) {
        let mut round = Picos::ZERO;
        for core in 0..stops.len() {
            let stream = &mut machine.streams[core];
            let (program, before) = (stream.program, stream.taken);
            if stops[core] != Stop::Slice {
                continue;
            }
            if turns % TURNS_PER_REPORT == 0 {
                report(machine)?;
            }
            turns += 1;
            stops[core] =
                take_turn(machine, core, (before + SLICE.min(left[program])).min(limits[core]))?;
            let stream = &mut machine.streams[core];
            stream.limit = limits[core];
            left[program] -= stream.taken - before;
            if stream.taken == limits[core] || left[program] == 0 {
                stops[core] = Stop::Done;
            }
            round = round.max(if stream.is_clocked {
                let clocks = stream
                    .clock
                    .saturating_sub(first_clocks[core])
                    .max(stream.taken - first_taken[core]);
                Picos((machine.dram.clock() * clocks).0.saturating_sub(machine.clock.0))
            } else {
                Picos(((stream.taken - before) as f64 * instruction_ps) as u64)
            });
        }
        machine.clock += round;
        machine.engine.advance(machine.clock);
        let Machine { engine, programs, compressibility, .. } = machine;
        let mut below = Untimed { engine, programs, compressibility };
        machine.caches.flush_if_due(machine.clock, &mut below)?;
        below.take_in_lodgers(&mut machine.caches)?;
        if stops.contains(&Stop::Barrier) {
            pass_barriers(machine, &mut stops, left)?;
        }
    }
    Ok(())
}

fn take_turn(machine: &mut Machine, core: usize, limit: u64) -> Result<Stop> {
    let Machine { streams, programs, caches, compressibility, engine, .. } = machine;
    let stream = &mut streams[core];
    stream.limit = limit;
    let origin = stream.origin;
    while let Some(record) = stream.peek(programs[stream.program].as_mut())? {
        stream.take(&record);
        caches.foresee(origin, stream.upcoming(), engine);
        let mut below = Untimed { engine, programs, compressibility };
        match record.kind {
            Kind::Compute => {}
            Kind::Barrier => return Ok(Stop::Barrier),
            _ => below.access(caches, origin, &record)?,
        }
        match caches.hits(origin) {
            Some(mut hits) => stream.take_accesses(|record| Ok(hits.take(record)))?,
            None => stream
                .take_accesses(|record| below.access(caches, origin, record).map(|()| true))?,
        }
    }
    Ok(if stream.is_at_end(programs[stream.program].as_mut())? { Stop::Done } else { Stop::Slice })
}

fn pass_barriers(machine: &mut Machine, stops: &mut [Stop], left: &[u64]) -> Result<()> {
    for (index, program) in machine.programs.iter_mut().enumerate().filter(|it| left[it.0] > 0) {
        let passing = stream::pass_barriers(
            &mut machine.streams,
            (index, program.as_mut()),
            |core| stops[core] == Stop::Barrier,
            |core| stops[core] == Stop::Slice,
        )?;
        for (_, stop) in stops.iter_mut().enumerate().filter(|it| passing >> it.0 & 1 == 1) {
            *stop = Stop::Slice;
        }
    }
    Ok(())
}
