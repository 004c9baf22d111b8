//! A tree's counters as its workload would leave them.

use std::rc::Rc;

use cipherline_base::{Result, bad_input};

use super::{Shape, Tree};
use crate::blocks::lived::{Ages, Entry, Unit, Use};
use crate::{Ageing, CounterFormat, Cx, Line, Node, NodeId, PadSource, Value};

/// The part of a life in which nodes begin, or those that are written in step would overflow at once.
const STAGGER: f64 = 0.32;

struct Counters<'a> {
    shape: &'a Shape,
    pads: &'a mut dyn PadSource,
    eager_levels: usize,
}

impl Tree {
    /// Whether what it does depends on how often its lines were written.
    pub(super) fn ages(&self) -> bool {
        let overflows = |format: &Rc<dyn CounterFormat>| {
            format.relevel(&mut Node::default(), 0, &|_| None).is_some_and(|slots| slots.len() > 1)
        };
        let mut formats = self.shape.levels.iter().filter_map(|level| level.format.as_ref());
        self.pads.special_levels() > 0 || formats.any(overflows)
    }

    /// Starts to note how its counters are used.
    pub fn begin_noting(&mut self) {
        self.diary.open();
    }

    /// For a read of a counter that came with its `line`.
    #[inline]
    pub fn note_read(&mut self, line: Line) {
        if self.diary.is_open() {
            let (index, slot) = self.shape.layout.leaf_of(line);
            self.diary.note(0, index, slot, Use::Read);
        }
    }

    /// Gives every node that was noted, on the chip or off it, the counters of the long run.
    pub fn age(&mut self, cx: &mut Cx, ageing: &Ageing) -> Result<()> {
        let shape = Rc::clone(&self.shape);
        let levels = shape.levels.iter().take_while(|level| level.format.is_some()).count();
        let slots: Vec<_> = shape.levels.iter().map(|level| level.arity).collect();
        let shared = self.pads.special_levels().min(levels);
        let census = self.diary.close(&slots, |level| level < shared, ageing)?;
        let mut nodes = Vec::new();
        let id_of = |unit: &Unit| NodeId { level: unit.level, index: unit.index };
        let mut keep = |unit: &Unit, node| nodes.push((id_of(unit), node));
        let mut counters =
            Counters { shape: &shape, pads: self.pads.as_mut(), eager_levels: self.eager_levels };
        census.age_apart(shared..levels, &mut counters, &mut keep)?;
        if shared > 0 {
            let sample = census.sample(0..shared);
            counters.pads.begin_living(sample.share);
            sample.age(&mut counters, STAGGER, &mut keep)?;
            let leaves = nodes.iter().filter(|(id, _)| id.level == 0);
            let format = counters.format(0);
            let mut values =
                leaves.flat_map(|(_, leaf)| (0..slots[0]).map(|slot| format.get(leaf, slot)));
            counters.pads.end_living(&mut values);
        }
        for (id, node) in nodes.iter().filter(|(id, _)| id.level + 1 < shape.levels.len()) {
            cx.conceal(shape.layout.line_of(*id), node, Value::NOTHING);
        }
        shape.start.take_on(nodes, census.stand_ins().map(id_of));
        self.cache.renew(shape.levels.len() - 1, |id| shape.first_counters(id));
        cx.forget_words();
        Ok(())
    }
}

impl<'a> Counters<'a> {
    #[inline]
    fn format(&self, level: usize) -> &'a dyn CounterFormat {
        self.shape.levels[level].format.as_deref().expect("only counters age")
    }
}

impl Ages for Counters<'_> {
    type State = Node;

    fn fresh(&mut self, _: usize) -> Node {
        Node::default()
    }

    #[inline]
    fn undergo(&mut self, level: usize, node: &mut Node, entry: Entry) -> Result<bool> {
        let (format, slot) = (self.format(level), entry.slot());
        let may_rewrite = level == 0 || level > self.eager_levels;
        let changed = match entry.kind() {
            Use::Read if self.pads.recall(level, format.get(node, slot), may_rewrite) => {
                self.pads.rewrite(level, format, node, slot)
            }
            Use::Read | Use::Bypass => return Ok(false),
            Use::Write => self.pads.advance(level, format, node, slot),
        };
        changed.map(|slots| slots.len() > 1).ok_or_else(|| {
            bad_input!("in the long run this workload exhausts the counters; widen them, or set counters.start=fresh")
        })
    }

    /// A format offers no way to set a counter, so the node is levelled at its lowest and raised
    /// from there. One that cannot be reached like that stays as it is.
    fn rearranged(&self, level: usize, node: &Node, from: &[usize], to: &[usize]) -> Node {
        let format = self.format(level);
        let values = from.iter().map(|&slot| format.get(node, slot));
        let (mut rebuilt, lowest) = (Node::default(), values.clone().min().unwrap_or(0));
        if lowest > 0 {
            format.relevel(&mut rebuilt, 0, &|_| Some(lowest));
        }
        let mut raises = to.iter().zip(values);
        let is_reached = raises.all(|(&slot, value)| {
            let held = format.get(&rebuilt, slot);
            held == value || held < value && format.try_raise(&mut rebuilt, slot, value)
        });
        if is_reached { rebuilt } else { *node }
    }
}
