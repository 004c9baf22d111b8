//! Warmed state in a file, shared by runs that differ only in timing settings.
//!
//! It holds the caches, the page tables and the engine. A workload cannot be saved, so the file
//! has the calls that were made on it, and resuming makes them again with nothing to simulate.

use std::cell::RefCell;

use std::path::Path;
use std::rc::{Rc, Weak};

use cipherline_base::settings::{Json, Settings};
use cipherline_base::{Archive, Error, Progress, Result, Saved, Warning, saved};
use cipherline_workload::{Description, Record, Workload};
use serde_json::json;

use crate::cache_file;
use crate::machine::Machine;
use crate::plans::Plans;
use crate::settings::{RunSettings, is_lived};

/// A file of another version is only a miss, since checkpoints are disposable.
const FORMAT_VERSION: u32 = 1;

/// Settings, or whole sections, that an untimed warm-up never looks at.
const TIMING_SETTINGS: &[&str] = &[
    "cipher.",
    "compression.latency",
    "core.dependences",
    "core.mispredict_penalty",
    "core.miss_registers",
    "core.processor_watts",
    "core.width",
    "core.window",
    "core.write_buffer",
    "dram.controller_latency",
    "dram.read_queue",
    "dram.refresh",
    "dram.row_",
    "dram.write_",
    "engine.",
    "fabric.",
    "l1.latency",
    "l2.latency",
    "llc.latency",
    "memo.latency",
    "metadata_cache.latency",
    "metadata_cache.llc_latency",
    "morphable.decode_latency",
    "protection.tlb_miss_penalty",
    "run.instructions",
    "sampling.",
    "tlb.first_entries",
    "tlb.latency",
    "tlb.miss_penalty",
    "tlb.walkers",
];

pub(crate) fn is_of_timing(key: &str) -> bool {
    TIMING_SETTINGS.iter().any(|timing| key.starts_with(timing))
}

/// The changed settings that shape warmed state, if there is a warm-up. One that has timed windows in it
/// depends on every setting, and so would serve no other run.
pub(crate) fn warmup_settings(settings: &Settings, machine: &Machine) -> Option<Json> {
    let warmup = settings.section::<RunSettings>().warmup.0;
    let follows_window = warmup.is_none() || is_lived(settings) || machine.run.repeat;
    let mut shaping = settings.departures();
    shaping.retain(|key, _| follows_window && key == "run.instructions" || !is_of_timing(key));
    (warmup != Some(0) && !machine.is_paced()).then(|| shaping.into())
}

/// A file, and the label that it must have to serve this run.
pub(crate) struct Checkpoint<'a> {
    path: &'a Path,
    label: Vec<u8>,
}

/// The calls that were made on the workloads.
pub(crate) struct Journal(Rc<RefCell<Vec<Call>>>);

impl<'a> Checkpoint<'a> {
    /// The label has the traces' stamps from before they were opened, so state that was warmed on
    /// changed content serves no other run.
    pub fn new(
        path: &'a Path,
        settings: &Settings,
        plans: &Plans,
        machine: &Machine,
    ) -> Option<Self> {
        let (version, shaping) = (env!("CARGO_PKG_VERSION"), warmup_settings(settings, machine)?);
        let label = json!([FORMAT_VERSION, version, plans.identity()?, shaping]);
        Some(Self { path, label: label.to_string().into_bytes() })
    }

    /// Says whether the file served.
    pub fn resume(&self, machine: &mut Machine, progress: &Progress) -> Result<bool> {
        progress.report("reading a checkpoint", None)?;
        let Ok(mut source) = cache_file::open(self.path, &self.label) else { return Ok(false) };
        let failed = |error| Error::Failed(format!("{}: {error}", self.path.display()));
        let mut calls = Vec::new();
        Archive::load(&mut calls, &mut source).map_err(failed)?;
        repeat(&calls, machine, progress)?;
        Archive::load(machine, &mut source).map_err(failed).map(|()| true)
    }

    /// Call it when the workloads are at their start.
    pub fn begin(&self, machine: &mut Machine) -> Journal {
        Journal(Journalled::attach(machine))
    }

    /// Says whether it could. A full disk costs later runs their short cut, and this one nothing.
    pub fn save(self, journal: &Journal, machine: &mut Machine) -> bool {
        let saved = cache_file::write(self.path, &self.label, |sink| {
            Archive::save(&mut journal.0.take(), sink)?;
            Archive::save(machine, sink)
        });
        saved.is_ok()
    }
}

fn repeat(calls: &[Call], machine: &mut Machine, progress: &Progress) -> Result<()> {
    let (total, mut done) = (calls.iter().map(|call| call.times).sum::<u64>(), 0);
    for call in calls {
        let stream = &mut machine.streams[call.core];
        let workload = machine.programs[stream.program].as_mut();
        for _ in 0..call.times {
            progress.report("resuming", Some(done as f64 / total as f64))?;
            done += 1;
            match call.arguments {
                (Some((waiting, is_running)), _) => _ = workload.release(waiting, is_running)?,
                (_, Some((instructions, line_shift))) => workload.thin(instructions, line_shift),
                (None, None) => stream.refill(workload)?,
            }
        }
    }
    Ok(())
}

impl Saved for Machine {
    fn exchange(&mut self, archive: &mut Archive) {
        self.streams.iter_mut().for_each(|stream| stream.exchange(archive));
        self.branches.iter_mut().for_each(|branches| branches.exchange(archive));
        self.caches.exchange(archive);
        self.memory.engines_mut().for_each(|engine| engine.exchange(archive));
        self.clock.exchange(archive);
        self.has_lived.exchange(archive);
    }
}

#[derive(Default)]
struct Call {
    core: usize,
    arguments: Arguments,
    times: u64,
}

saved!(Call { core, arguments, times });

/// Those of [`Workload::release`] or of [`Workload::thin`]. With neither, it is [`Workload::fill`].
type Arguments = (Option<(u64, bool)>, Option<(u64, u32)>);

/// A workload that notes the calls made on it, for as long as somebody holds the journal.
struct Journalled {
    inner: Box<dyn Workload>,
    first_core: usize,
    journal: Weak<RefCell<Vec<Call>>>,
}

impl Journalled {
    fn attach(machine: &mut Machine) -> Rc<RefCell<Vec<Call>>> {
        let (calls, mut cores) = (Rc::default(), 0);
        for inner in std::mem::take(&mut machine.programs) {
            let (first_core, journal) = (cores, Rc::downgrade(&calls));
            cores += inner.description().threads;
            machine.programs.push(Box::new(Self { inner, first_core, journal }));
        }
        calls
    }

    fn note(&self, thread: usize, arguments: Arguments) {
        let Some(journal) = self.journal.upgrade() else { return };
        let (mut calls, core) = (journal.borrow_mut(), self.first_core + thread);
        match calls.last_mut() {
            Some(last) if (last.core, last.arguments) == (core, arguments) => last.times += 1,
            _ => calls.push(Call { core, arguments, times: 1 }),
        }
    }
}

impl Workload for Journalled {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn fill(&mut self, thread: usize, records: &mut Vec<Record>) -> Result<()> {
        self.note(thread, (None, None));
        self.inner.fill(thread, records)
    }

    fn release(&mut self, waiting: u64, is_running: bool) -> Result<u64> {
        self.note(0, (Some((waiting, is_running)), None));
        self.inner.release(waiting, is_running)
    }

    fn thin(&mut self, instructions: u64, line_shift: u32) {
        self.note(0, (None, Some((instructions, line_shift))));
        self.inner.thin(instructions, line_shift);
    }

    fn fraction_done(&self) -> Option<f64> {
        self.inner.fraction_done()
    }

    fn passes(&self) -> Option<f64> {
        self.inner.passes()
    }

    fn compresses(&self, address: u64) -> Option<bool> {
        self.inner.compresses(address)
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.warnings()
    }
}
