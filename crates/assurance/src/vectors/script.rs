//! Honest operations, with what each leaves in memory.

use std::collections::{BTreeMap, BTreeSet};

use cipherline_base::settings::Json;
use cipherline_base::{Error, Result};
use cipherline_engine::{
    Blueprint, Bytes, LINE_BYTES, Line, SIDEBAND_BYTES, Traffic, UntrustedMemory,
};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::rig::{Rig, Step, Stop};
use crate::{Contents, PAGE_LINES};

/// Pages that are drawn at random, besides those at the ends.
const SCATTERED_PAGES: usize = 3;
/// The line that is written most, and last.
pub(super) const HOT_LINE: Line = Line(1);
/// With so many lines written, a format that shares its bits out has few left for each.
const CROWD: u64 = 48;
/// Enough to overflow a counter of seven bits.
const MOST_HAMMER_WRITES: usize = 140;

#[derive(Clone, Copy)]
enum Operation {
    Read(Line),
    Write(Line, Contents),
    Flush,
}

pub(super) struct Script<'a> {
    pub rig: Rig<'a>,
    /// Memory before the last write, as an adversary may have kept it.
    pub earlier: UntrustedMemory,
    operations: Vec<Operation>,
    entries: Vec<Json>,
    /// Of every line that crossed the bus.
    kinds: BTreeMap<Line, Traffic>,
    opening_reads: usize,
    initial: (UntrustedMemory, Vec<String>),
}

impl<'a> Script<'a> {
    /// The opening, so many random operations, overflows, and a last write between two flushes.
    pub fn played(blueprint: &'a Blueprint, count: u64) -> Result<Self> {
        let mut script = Self::new(blueprint)?;
        let pages = script.choose_pages(blueprint.lines / PAGE_LINES);
        script.open(&pages).map_err(stopped)?;
        for number in 0..count {
            blueprint.progress.report("operations", Some(number as f64 / count as f64))?;
            script.step(&pages).map_err(stopped)?;
        }
        // Counters that are too wide to overflow would only make the script long.
        let mut trial = Self::new(blueprint)?;
        for level in 0..2 {
            if trial.overflow(level) == Ok(true) {
                script.overflow(level).map_err(stopped)?;
            }
        }
        script.close().map_err(stopped).map(|()| script)
    }

    /// A new engine that has been through the same.
    pub fn again(&self) -> Result<Rig<'a>> {
        let blueprint = self.rig.blueprint;
        let mut rig = Rig::new(blueprint, blueprint.seed)?;
        for (number, operation) in self.operations.iter().enumerate() {
            let done = number as f64 / self.operations.len() as f64;
            blueprint.progress.report("tampering", Some(done))?;
            operation.apply(&mut rig).map_err(stopped)?;
        }
        Ok(rig)
    }

    /// Adds its part of the `document`.
    pub fn describe(mut self, document: &mut Json) {
        let line = |(&line, kind): (&Line, &Traffic)| {
            json!({
                "address": line.address().0,
                "kind": kind.name(),
                "initial": digits_of(&self.initial.0.read(line)),
                "final": digits_of(&self.rig.stored(line)),
            })
        };
        let memory = self.kinds.iter().map(line).collect();
        document["opening_reads"] = self.opening_reads.into();
        document["root"] = self.root().into();
        document["initial_root"] = self.initial.1.into();
        document["operations"] = self.entries.into();
        document["memory"] = memory;
    }

    fn new(blueprint: &'a Blueprint) -> Result<Self> {
        let mut rig = Rig::new(blueprint, blueprint.seed)?;
        rig.engine.record_bus(true);
        let earlier = rig.memory().clone();
        let (operations, entries, kinds, opening_reads) = Default::default();
        let initial = (earlier.clone(), Vec::new());
        Ok(Self { rig, earlier, operations, entries, kinds, opening_reads, initial })
    }

    /// The first two and the last, and some between.
    fn choose_pages(&mut self, count: u64) -> Vec<u64> {
        let mut pages = vec![0, 1 % count, count - 1];
        pages.extend((0..SCATTERED_PAGES).map(|_| self.rig.random.random_range(0..count)));
        pages.sort_unstable();
        pages.dedup();
        pages
    }

    /// Some schemes fill a page on its first touch. The flush leaves all else in memory and the root.
    fn open(&mut self, pages: &[u64]) -> Step {
        pages.iter().try_for_each(|&page| self.play(Operation::Read(Line(page * PAGE_LINES))))?;
        self.play(Operation::Flush)?;
        (self.opening_reads, self.initial) =
            (pages.len(), (self.rig.memory().clone(), self.root()));
        Ok(())
    }

    /// Most writes go to the first two pages, and many to one line.
    fn step(&mut self, pages: &[u64]) -> Step {
        let random = &mut self.rig.random;
        let among = if random.random_ratio(1, 4) { pages } else { &pages[..pages.len().min(2)] };
        let page = among.choose(random).expect("there is a page");
        let line = Line(page * PAGE_LINES + random.random_range(0..PAGE_LINES));
        match random.random_range(0..100) {
            0 => self.play(Operation::Flush),
            1..20 => self.play(Operation::Read(line)),
            20..55 => self.write(HOT_LINE),
            _ => self.write(line),
        }
    }

    /// Writes until a counter held in `level` overflows, and says whether one did.
    fn overflow(&mut self, level: usize) -> Step<bool> {
        let before = self.overflows().get(level).copied();
        if level == 0 {
            (0..CROWD).try_for_each(|line| self.write(Line(line)))?;
        }
        for _ in 0..MOST_HAMMER_WRITES {
            self.write(HOT_LINE)?;
            if level > 0 {
                self.play(Operation::Flush)?;
            }
            if self.overflows().get(level).copied() > before {
                return self.play(Operation::Read(Line(CROWD))).map(|()| true);
            }
        }
        Ok(false)
    }

    fn close(&mut self) -> Step {
        self.play(Operation::Flush)?;
        self.earlier = self.rig.memory().clone();
        self.write(HOT_LINE)?;
        self.play(Operation::Flush)
    }

    fn write(&mut self, line: Line) -> Step {
        let contents = self.rig.contents();
        self.play(Operation::Write(line, contents))
    }

    fn play(&mut self, operation: Operation) -> Step {
        let before = self.overflows();
        operation.apply(&mut self.rig)?;
        let mut entry = match operation {
            Operation::Read(line) => self.access("read", line),
            Operation::Write(line, _) => self.access("write", line),
            Operation::Flush => json!({ "op": "flush" }),
        };
        let mut written = BTreeSet::new();
        for transfer in self.rig.engine.take_transfers() {
            let line = Line::containing(transfer.span.address);
            let is_data = line.0 < self.rig.blueprint.lines;
            let kind = if is_data { Traffic::Data } else { transfer.traffic };
            let known = self.kinds.entry(line).or_insert(kind);
            *known = kind.min(*known);
            written.extend(transfer.is_write.then_some(line));
        }
        let stored = |line: Line| json!({ "address": line.address().0, "bytes": digits_of(&self.rig.stored(line)) });
        entry["stored"] = written.into_iter().map(stored).collect();
        let counts = self.overflows().into_iter().zip(before).enumerate();
        let levels = counts.filter(|(_, (after, before))| after > before).map(|it| it.0);
        entry["overflows"] = levels.collect();
        self.operations.push(operation);
        self.entries.push(entry);
        Ok(())
    }

    fn access(&self, op: &str, line: Line) -> Json {
        let data = hex::encode(self.rig.expected(line));
        json!({ "op": op, "address": line.address().0, "data": data })
    }

    /// How many there have been in each level of the tree.
    fn overflows(&self) -> Vec<u64> {
        let stats = self.rig.engine.scheme().stats();
        let counts = stats.get("overflows_by_level").and_then(Json::as_array);
        counts.into_iter().flatten().filter_map(Json::as_u64).collect()
    }

    fn root(&self) -> Vec<String> {
        let nodes = self.rig.engine.scheme().root();
        nodes.iter().map(|node| hex::encode(Bytes::from(*node).line())).collect()
    }
}

impl Operation {
    fn apply(self, rig: &mut Rig) -> Step {
        match self {
            Self::Read(line) => rig.read(line),
            Self::Write(line, contents) => rig.write(line, contents),
            Self::Flush => rig.flush(),
        }
    }
}

pub(super) fn stopped(_: Stop) -> Error {
    Error::Failed("the scheme failed on honest traffic; are its counters too short?".to_owned())
}

pub(super) fn digits_of(stored: &Bytes) -> String {
    hex::encode(&stored[..LINE_BYTES + SIDEBAND_BYTES])
}
