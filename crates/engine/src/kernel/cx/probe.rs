//! The steps of one chosen read, and its critical path.
//!
//! A probe only notes what the scheme asked for and looks the times up at the release, so it never
//! changes a run.

use std::ops::Range;

use cipherline_base::{Address, Picos, Ready, Timeline, choice};

use crate::Traffic;

choice! {
    /// What a part of a miss's latency is spent on.
    pub enum Cause {
        /// Fetching the line itself.
        Dram = "dram",
        /// Fetching and decoding counters, nodes and MACs.
        Metadata = "metadata",
        /// Ciphers, hashes and other logic.
        Cipher = "cipher",
        /// Waiting for room in a queue or a pipeline.
        Queueing = "queueing",
    }
}

/// A read from its admission to its release.
#[derive(Debug, Clone)]
pub struct Path {
    /// When the engine took it.
    pub admitted: Picos,
    /// Its steps, in the order in which the scheme asked for them.
    pub steps: Vec<PathStep>,
    /// Its time by [`Cause`]: the line's own fetch, and what of the critical path lies outside that.
    pub critical: [Picos; 4],
}

/// One step of a [`Path`].
#[derive(Debug, Clone, Copy)]
pub struct PathStep {
    /// What it does.
    pub name: &'static str,
    /// What its time counts as.
    pub cause: Cause,
    /// What it fetches or stores.
    pub address: Option<Address>,
    /// When its inputs were ready.
    pub start: Picos,
    /// How long it then waited for a pipeline.
    pub queued: Picos,
    /// Its end, if that was known at the release.
    pub end: Option<Picos>,
    /// Whether the release waited for it.
    pub is_critical: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    Join,
    Logic(&'static str, Cause),
    /// Its name and its latency, beyond which it was queueing.
    Pipelined(&'static str, Picos),
    /// The same for a transfer of a trusted memory.
    Aside(Picos),
    Fetch(Traffic, Address),
    Store(Traffic, Address),
    /// Waiting for what an earlier request began.
    Inherited,
}

#[derive(Default)]
pub(super) struct Probe {
    pub tag: u64,
    pub admitted: Picos,
    /// The oldest step whose end it will ask the timeline for.
    pub oldest: Option<Ready>,
    pub noted: Vec<Noted>,
}

pub(super) struct Noted {
    operation: Operation,
    /// Which earlier notes it waits for.
    inputs: [Option<usize>; 2],
    output: Ready,
}

impl Probe {
    #[cold]
    pub fn note<A: Copy>(
        &mut self,
        timeline: &Timeline<A>,
        operation: Operation,
        inputs: [Ready; 2],
        output: Ready,
    ) {
        let inputs = inputs.map(|input| {
            let producer = self.noted.iter().rposition(|noted| noted.output == input);
            let is_awaited = timeline.time_of(input) != Some(timeline.now());
            producer
                .or_else(|| is_awaited.then(|| self.push(Operation::Inherited, [None; 2], input)))
        });
        self.push(operation, inputs, output);
    }

    /// The last note must be the release.
    pub fn resolve<A: Copy>(&self, timeline: &Timeline<A>) -> Path {
        let end_of =
            |note: usize| Some(timeline.end_of(self.noted[note].output)?.max(self.admitted));
        let mut steps: Vec<_> = (self.noted.iter().enumerate())
            .map(|(note, noted)| {
                let mut inputs = noted.inputs.iter().flatten();
                let start =
                    inputs.try_fold(self.admitted, |start, &at| Some(start.max(end_of(at)?)));
                noted.operation.step(start?, end_of(note))
            })
            .collect();
        let (mut critical, mut until) = ([Picos::ZERO; 4], timeline.now());
        let fetching = self.own_fetch(&steps).unwrap_or(until..until);
        let mut spend = |cause: Cause, from: Picos, to: Picos| {
            let hidden = to.min(fetching.end).0.saturating_sub(from.max(fetching.start).0);
            critical[Cause::Dram as usize] += Picos(hidden);
            critical[cause as usize] += to - from - Picos(hidden);
        };
        let mut next = self.noted.len().checked_sub(1);
        while let Some(note) = next {
            if let Some(step) = steps[note].as_mut().filter(|step| step.start < until) {
                let begun = until.min(step.start + step.queued);
                spend(Cause::Queueing, step.start, begun);
                spend(step.cause, begun, until);
                (step.is_critical, until) = (true, step.start);
            }
            next = self.noted[note].inputs.into_iter().rev().flatten().max_by_key(|&at| end_of(at));
        }
        spend(Cause::Queueing, self.admitted, until);
        Path { admitted: self.admitted, steps: steps.into_iter().flatten().collect(), critical }
    }

    /// While the data that the release needs was on its way, which it is without protection too.
    fn own_fetch(&self, steps: &[Option<PathStep>]) -> Option<Range<Picos>> {
        let mut is_needed = vec![false; self.noted.len()];
        *is_needed.last_mut()? = true;
        for (note, noted) in self.noted.iter().enumerate().rev() {
            noted.inputs.iter().flatten().for_each(|&input| is_needed[input] |= is_needed[note]);
        }
        let needed = steps.iter().zip(is_needed).filter_map(|(step, is)| step.filter(|_| is));
        let fetches = needed.filter(|step| step.cause == Cause::Dram);
        let spans = fetches.filter_map(|step| Some(step.start..step.end?));
        spans.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
    }

    fn push(&mut self, operation: Operation, inputs: [Option<usize>; 2], output: Ready) -> usize {
        self.oldest = Ready::older_step(self.oldest, Some(output));
        self.noted.push(Noted { operation, inputs, output });
        self.noted.len() - 1
    }
}

impl Operation {
    fn step(self, start: Picos, end: Option<Picos>) -> Option<PathStep> {
        const FETCHES: [&str; 6] = [
            "fetch data",
            "fetch counter",
            "fetch node",
            "fetch MAC",
            "fetch to rewrite",
            "fetch other",
        ];
        const STORES: [&str; 6] = [
            "store data",
            "store counter",
            "store node",
            "store MAC",
            "store rewritten",
            "store other",
        ];
        let (name, cause, address) = match self {
            Self::Join => return None,
            Self::Logic(..) if end == Some(start) => return None,
            Self::Logic(name, cause) => (name, cause, None),
            Self::Pipelined(name, _) => (name, Cause::Cipher, None),
            Self::Aside(_) => ("trusted memory", Cause::Metadata, None),
            Self::Fetch(Traffic::Data, address) => (FETCHES[0], Cause::Dram, Some(address)),
            Self::Fetch(kind, address) => (FETCHES[kind as usize], Cause::Metadata, Some(address)),
            Self::Store(kind, address) => (STORES[kind as usize], Cause::Metadata, Some(address)),
            Self::Inherited => ("metadata in flight", Cause::Metadata, None),
        };
        let queued = match (self, end) {
            (Self::Pipelined(_, latency) | Self::Aside(latency), Some(end)) => {
                end.0.saturating_sub((start + latency).0)
            }
            _ => 0,
        };
        Some(PathStep {
            name,
            cause,
            address,
            start,
            queued: Picos(queued),
            end,
            is_critical: false,
        })
    }
}
