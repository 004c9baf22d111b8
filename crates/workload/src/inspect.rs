//! Counts what a workload holds, with no cache applied.

use cipherline_base::{Progress, Result};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::source::drain;
use crate::{Contents, FORMAT_VERSION, Kind, Pacing, Part, Plan, Reading, Record};

/// Reads a trace or a built-in program to its end, and gives the document of `inspect`.
pub fn inspect(workload: &str, reading: &Reading, seed: u64, progress: &Progress) -> Result<Value> {
    let mut reading = reading.clone();
    reading.is_timeless = true;
    let mut workload = Plan::single(workload, &reading)?.open(seed, progress)?;
    let description = workload.description().clone();
    let mut counts = Counts::default();
    let mut chains: Vec<_> = (0..description.threads).map(|_| Chains::default()).collect();
    drain(workload.as_mut(), progress, |_, thread, records| {
        records.iter().for_each(|record| counts.add(record));
        if description.has_dependences {
            let loads = records.iter().filter(|record| record.kind == Kind::Load);
            loads.for_each(|load| chains[thread].add(load));
        }
        Ok(())
    })?;
    let lines: u64 = counts.pages.values().map(|lines| u64::from(lines.count_ones())).sum();
    let instructions = counts.instructions - workload.repeated_instructions();
    let if_known = |figure: Option<u64>| figure.filter(|_| description.has_dependences);
    Ok(json!({
        "format_version": FORMAT_VERSION,
        "name": description.name,
        "format": description.format,
        "threads": description.threads,
        "instructions": (description.pacing == Pacing::Instructions).then_some(instructions),
        "reads": counts.reads,
        "writes": counts.writes,
        "lines": lines,
        "footprint_bytes": lines * 64,
        "pages": counts.pages.len(),
        "dependent_reads": if_known(Some(chains.iter().map(|chains| chains.dependent).sum())),
        "longest_chain": if_known(chains.iter().map(|chains| chains.longest).max()),
        "branches": description.has_branches.then_some(counts.branches),
        "taken_branches": description.has_branches.then_some(counts.taken),
        "indirect_branches": description.has_branches.then_some(counts.indirect),
        "dependent_branches": if_known(description.has_branches.then_some(counts.waiting)),
        "filtered": description.filtered,
        "lacks": description.lacks(),
        "has_values": description.contents == Contents::Values,
        "program": description.notes.program,
        "command": description.notes.command,
        "origin": description.notes.origin,
        "warnings": ([workload.warnings(), reading.unused()].concat()),
    }))
}

#[derive(Default)]
struct Counts {
    instructions: u64,
    reads: u64,
    writes: u64,
    /// Conditional ones.
    branches: u64,
    taken: u64,
    indirect: u64,
    /// Branches of either kind that wait for a load.
    waiting: u64,
    /// For each page of 4 KiB, a bit for each line in which an access starts.
    pages: FxHashMap<u64, u64>,
}

impl Counts {
    #[inline]
    fn add(&mut self, record: &Record) {
        self.instructions = self.instructions.saturating_add(record.instructions());
        if record.is_access() && record.part != Part::Rest {
            self.reads += u64::from(record.kind == Kind::Load);
            self.writes += u64::from(record.kind != Kind::Load);
            *self.pages.entry(record.address >> 12).or_default() |= 1 << (record.address >> 6 & 63);
        } else if record.kind.is_branch() {
            let is_indirect = record.kind == Kind::Indirect;
            self.branches += u64::from(!is_indirect);
            self.taken += u64::from(!is_indirect && record.outcome() == 1);
            self.indirect += u64::from(is_indirect);
            self.waiting += u64::from(record.dependence != 0 || record.sources() != 0);
        }
    }
}

/// One thread's chains of loads, each of which needs the one before.
#[derive(Default)]
struct Chains {
    /// The length of the chain that ends at each recent load.
    lengths: Vec<u64>,
    next: u16,
    dependent: u64,
    longest: u64,
}

impl Chains {
    #[inline]
    fn add(&mut self, load: &Record) {
        self.lengths.resize(1 << 16, 0);
        let producer = usize::from(self.next.wrapping_sub(load.dependence));
        let length = 1 + if load.dependence == 0 { 0 } else { self.lengths[producer] };
        self.lengths[usize::from(self.next)] = length;
        self.next = self.next.wrapping_add(1);
        self.dependent += u64::from(load.dependence != 0 && load.part != Part::Rest);
        self.longest = self.longest.max(length);
    }
}
