//! The usual layout: neighbouring lines share a leaf, and the levels follow the data in order.

use std::rc::Rc;

use cipherline_base::Result;

use super::{Layout, NodeId, Placement, divide};
use crate::{Blueprint, Line, Part, TreeLevel};

pub const PART: Part<Placement> = Part { name: "linear", settings: &[], build: |_| Ok(place) };

struct Linear {
    leaf_arity: usize,
    /// The first line of each stored level, and then the end.
    starts: Vec<u64>,
}

fn place(blueprint: &Blueprint, levels: &[TreeLevel]) -> Result<Rc<dyn Layout>> {
    let mut starts = vec![blueprint.lines];
    for level in levels.iter().filter(|level| !level.on_chip) {
        starts.push(starts[starts.len() - 1] + level.nodes);
    }
    Ok(Rc::new(Linear { leaf_arity: levels[0].arity, starts }))
}

impl Layout for Linear {
    fn leaf_of(&self, line: Line) -> (u64, usize) {
        divide(line.0, self.leaf_arity)
    }

    fn line_under(&self, leaf: u64, slot: usize) -> Line {
        Line(leaf * self.leaf_arity as u64 + slot as u64)
    }

    fn line_of(&self, node: NodeId) -> Line {
        Line(self.starts[node.level] + node.index)
    }

    fn node_in(&self, line: Line) -> Option<NodeId> {
        let level =
            self.starts.windows(2).position(|bounds| (bounds[0]..bounds[1]).contains(&line.0))?;
        Some(NodeId { level, index: line.0 - self.starts[level] })
    }

    fn end(&self) -> Line {
        Line(self.starts[self.starts.len() - 1])
    }
}
