//! The programs that a workload argument names, checked against the settings.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cipherline_base::settings::{Json, Settings};
use cipherline_base::{Progress, Result, Size, bad_input};
use cipherline_dram::DramSettings;
use cipherline_workload::{Plan, Reading};
use serde_json::json;

use crate::opener::Opener;
use crate::settings::{CoreSettings, Measured, RunSettings, is_lived};

/// A workload argument that fits the machine.
#[derive(Default)]
pub(crate) struct Plans {
    /// The argument without the folders of its traces.
    pub name: String,
    pub members: Vec<Plan>,
    pub reading: Reading,
    pub is_looped: bool,
    /// Whether those that are one random process go on for ever.
    pub has_endless_members: bool,
    argument: String,
    /// Of each trace before it was opened. Any write changes it. A pipe has none.
    stamps: Option<Vec<Json>>,
}

impl Plans {
    pub fn new(argument: &str, settings: &Settings) -> Result<Self> {
        let (run, core, dram): (RunSettings, CoreSettings, DramSettings) =
            (settings.section(), settings.section(), settings.section());
        let reading = Reading::new(run.format.0.as_deref(), settings);
        let mut members = Plan::parse_with(argument, &reading)?;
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
        // A window alone is too short a rehearsal, and would age the counters by its own writes.
        let outlives_window = is_lived(settings) && run.instructions.count().is_some();
        let is_looped = run.repeat || is_built_in && (run.warmup.0.is_none() || outlives_window);
        let has_endless_members = is_looped && run.instructions != Measured::All;
        let is_mix = members.len() > 1;
        for plan in &mut members {
            if has_endless_members {
                plan.suit_to_looping();
            }
            if is_looped || is_mix || run.warmup.0.is_none() || is_lived(settings) {
                plan.keep_for_rereading();
            }
        }
        let stamp = |path: &Path| {
            let it = path.metadata().ok()?;
            let times = [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
            Some(json!([it.size(), it.ino(), times]))
        };
        let stamps: Option<_> = members.iter().flat_map(Plan::files).map(stamp).collect();
        let stamps = stamps.filter(|_| !members.iter().any(Plan::is_stream));
        let argument = argument.to_owned();
        Ok(Self { name, members, reading, is_looped, has_endless_members, argument, stamps })
    }

    /// What tells its records from any others, unless they come through a pipe.
    pub fn identity(&self) -> Option<Json> {
        Some(json!([self.argument, self.stamps.as_ref()?]))
    }

    /// One for each copy of each member.
    pub fn openers(&self, run: &RunSettings, is_looped: bool, progress: &Progress) -> Vec<Opener> {
        let copies =
            self.members.iter().flat_map(|plan| std::iter::repeat_n(plan.clone(), run.copies));
        let opener = |plan| Opener {
            plan,
            is_looped,
            seed: run.seed,
            progress: progress.clone(),
            warnings: None,
        };
        copies.map(opener).collect()
    }

    /// Each trace's path with its files, of which a folder has several.
    pub fn files_by_trace(&self) -> Json {
        let files =
            |plan: &Plan| Vec::from_iter(plan.files().iter().map(|it| it.display().to_string()));
        let traces = self.members.iter();
        traces.filter_map(|plan| Some((plan.path()?.to_string_lossy(), files(plan)))).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.members
            .iter()
            .flat_map(Plan::files)
            .map(|path| path.to_string_lossy().into())
            .collect()
    }
}

pub(crate) fn require_cores(workload: &str, cores: usize, core: &CoreSettings) -> Result<()> {
    if cores > core.count {
        return Err(bad_input!(
            "{workload} needs {cores} cores, one for each thread of each copy, but core.count is {}",
            core.count
        ));
    }
    Ok(())
}
