//! The counters of untouched memory: a function of the seed and the node, or what ageing left.

use std::cell::RefCell;
use std::rc::Rc;

use cipherline_base::{Archive, Result, Saved, Size, bad_input, choice, saved, section};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rustc_hash::FxHashMap;

use super::{CounterFormat, Formats};
use crate::{Blueprint, LINE_BYTES, Node, NodeId, PadSource};

choice! {
    /// What counters hold when a run begins.
    pub enum StartKind {
        /// Lived under an automatic warm-up, and otherwise fresh.
        Auto = "auto",
        /// As the workload would leave them in the long run.
        Lived = "lived",
        /// All zero.
        Fresh = "fresh",
        /// As even, random writes would leave them.
        Aged = "aged",
        /// Random values.
        Scattered = "scattered",
    }
}

section! {
    /// The settings of the counters at the start.
    pub struct StartSettings in "counters" {
        /// Counters at the start: as the workload would leave them in the long run, all zero, aged by
        /// random writes, or random values. With auto, lived under an automatic warm-up, or else fresh.
        start: StartKind = "auto";
        /// The region that is literally aged. Other nodes are drawn from its nodes.
        aged_region: Size = "1MiB", "4KiB" ..= "1GiB", if "counters.start" is "aged";
        /// Mean writes to each line of the aged region.
        aged_writes: u64 = "256", "1" ..= "10M", if "counters.start" is "aged";
    }
}

/// Leaves that stand for all of memory, where none were aged.
const SAMPLED_LEAVES: usize = 64;

pub(crate) struct Start {
    kind: StartKind,
    seed: u64,
    formats: Formats,
    /// For each level, the nodes that were literally aged.
    aged: Vec<Rc<[Node]>>,
    lived: RefCell<Lived>,
}

#[derive(Default)]
struct Lived {
    nodes: FxHashMap<NodeId, Node>,
    /// For each level, those that other nodes are drawn from, if the rehearsal missed any.
    drawn_from: Vec<Vec<u64>>,
}

saved!(Lived { nodes, drawn_from });

impl StartSettings {
    pub(crate) fn of(blueprint: &Blueprint) -> Result<Self> {
        let settings: Self = blueprint.section();
        if settings.start == StartKind::Lived && !blueprint.has_workload {
            return Err(bad_input!(
                "counters.start: lived counters need a workload, and there is none here"
            ));
        }
        Ok(settings)
    }
}

impl Start {
    /// `formats` has an entry for each level of counters. Ageing trains `pads` as it goes.
    pub fn new(blueprint: &Blueprint, formats: Formats, pads: &mut dyn PadSource) -> Result<Self> {
        let settings = StartSettings::of(blueprint)?;
        let mut aged = Vec::new();
        if settings.start == StartKind::Aged {
            pads.begin_ageing(settings.aged_region.0 / LINE_BYTES as u64, blueprint.lines);
            for (level, format) in formats.iter().enumerate() {
                // A level that is written just like the one below draws from the same sample.
                let is_alike =
                    level > pads.special_levels() && Rc::ptr_eq(format, &formats[level - 1]);
                aged.push(match aged.last() {
                    Some(below) if is_alike => Rc::clone(below),
                    _ => age(blueprint, &settings, level, format.as_ref(), pads)?.into(),
                });
            }
        }
        let start = Self {
            kind: settings.start,
            seed: blueprint.seed,
            formats,
            aged,
            lived: RefCell::default(),
        };
        let (leaves, format) =
            (start.aged.first().map_or(SAMPLED_LEAVES, |sample| sample.len()), &start.formats[0]);
        let leaves = (0..leaves as u64).map(|index| start.node(NodeId { level: 0, index }));
        let sample: Vec<_> = leaves
            .flat_map(|leaf| (0..format.arity()).map(move |slot| format.get(&leaf, slot)))
            .collect();
        pads.boot(&sample, blueprint.lines);
        Ok(start)
    }

    /// From now on these are the nodes' first counters. Any other takes those of a stand-in.
    pub fn take_on(&self, nodes: Vec<(NodeId, Node)>, stand_ins: impl Iterator<Item = NodeId>) {
        let mut drawn_from = vec![Vec::new(); self.formats.len()];
        let with_counters = stand_ins.filter(|id| id.level < self.formats.len());
        with_counters.for_each(|id| drawn_from[id.level].push(id.index));
        *self.lived.borrow_mut() = Lived { nodes: nodes.into_iter().collect(), drawn_from };
    }

    pub fn checkpoint(&self, archive: &mut Archive) {
        self.lived.borrow_mut().exchange(archive);
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        let generator = || {
            Xoshiro256PlusPlus::seed_from_u64(self.seed ^ (id.index << 8 | id.level as u64) << 16)
        };
        match self.kind {
            StartKind::Fresh => Node::default(),
            StartKind::Auto | StartKind::Lived => {
                let Lived { nodes, drawn_from } = &*self.lived.borrow();
                let drawn = || {
                    let known = drawn_from.get(id.level).filter(|known| !known.is_empty())?;
                    let index = known[generator().random_range(0..known.len() as u64) as usize];
                    nodes.get(&NodeId { index, ..id })
                };
                nodes.get(&id).or_else(drawn).copied().unwrap_or_default()
            }
            StartKind::Aged => {
                let sample = &self.aged[id.level];
                let drawn = || &sample[generator().random_range(0..sample.len() as u64) as usize];
                *sample.get(id.index as usize).unwrap_or_else(drawn)
            }
            StartKind::Scattered => {
                let mut generator = generator();
                self.formats[id.level].scatter(&mut || generator.next_u64())
            }
        }
    }
}

fn age(
    blueprint: &Blueprint,
    settings: &StartSettings,
    level: usize,
    format: &dyn CounterFormat,
    pads: &mut dyn PadSource,
) -> Result<Vec<Node>> {
    let arity = format.arity() as u64;
    let mut nodes = vec![
        Node::default();
        (settings.aged_region.0 / LINE_BYTES as u64).div_ceil(arity) as usize
    ];
    let counters = nodes.len() as u64 * arity;
    let writes = counters * settings.aged_writes;
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(!blueprint.seed ^ level as u64);
    for write in 0..writes {
        if write % (1 << 16) == 0 {
            blueprint.progress.report("ageing counters", Some(write as f64 / writes as f64))?;
        }
        let node = generator.random_range(0..nodes.len() as u64) as usize;
        let slot = generator.random_range(0..arity) as usize;
        pads.age(level, format, &mut nodes[node], slot).ok_or_else(|| {
            bad_input!("counters.aged_writes: so many writes exhaust the counters")
        })?;
    }
    Ok(nodes)
}
