//! Split counters in groups, each with a major of its own, so that an overflow rewrites one group
//! and not the whole page. The price is shorter minors.

use std::ops::Range;
use std::rc::Rc;

use cipherline::parts::{CounterFormat, Formats, Node, Part, Preference, Section, section};

pub const PART: Part<Formats> = Part {
    name: "grouped",
    settings: Grouped::DECLARATIONS,
    build: |blueprint| Ok(vec![Rc::new(blueprint.section::<Grouped>())]),
};

const GROUPS: usize = 4;
const GROUP_SIZE: usize = 16;
const MAJOR_BITS: usize = 32;

section! {
    struct Grouped in "grouped" {
        /// Width of a minor counter. Up to 5 bits leave room for the line's tag.
        minor_bits: usize = "5", "1" ..= "6";
    }
}

impl Grouped {
    fn major_at(&self, slot: usize) -> usize {
        slot / GROUP_SIZE * (MAJOR_BITS + GROUP_SIZE * self.minor_bits)
    }

    fn minor_at(&self, slot: usize) -> usize {
        self.major_at(slot) + MAJOR_BITS + slot % GROUP_SIZE * self.minor_bits
    }

    fn set(&self, node: &mut Node, slot: usize, value: u64) {
        node.set_field(self.major_at(slot), MAJOR_BITS, value >> self.minor_bits);
        node.set_field(self.minor_at(slot), self.minor_bits, value % (1 << self.minor_bits));
    }
}

impl CounterFormat for Grouped {
    fn arity(&self) -> usize {
        GROUPS * GROUP_SIZE
    }

    fn bits(&self) -> usize {
        self.major_at(self.arity())
    }

    fn get(&self, node: &Node, slot: usize) -> u64 {
        node.field(self.major_at(slot), MAJOR_BITS) << self.minor_bits
            | node.field(self.minor_at(slot), self.minor_bits)
    }

    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool {
        let fits = value >> self.minor_bits == self.get(node, slot) >> self.minor_bits;
        if fits {
            self.set(node, slot, value);
        }
        fits
    }

    fn relevel(&self, node: &mut Node, slot: usize, prefer: Preference) -> Option<Range<usize>> {
        let first = slot - slot % GROUP_SIZE;
        let group = first..first + GROUP_SIZE;
        let least = group.clone().map(|slot| self.get(node, slot)).max()? + 1;
        let value = prefer(least).unwrap_or(least.next_multiple_of(1 << self.minor_bits));
        if value >> self.minor_bits >> MAJOR_BITS > 0 {
            return None;
        }
        group.clone().for_each(|slot| self.set(node, slot, value));
        Some(group)
    }

    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node {
        let mut node = Node::default();
        (0..self.arity()).for_each(|slot| self.set(&mut node, slot, random() >> 33));
        node
    }
}
