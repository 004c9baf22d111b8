//! Eight whole counters to a line, in the style of the first SGX engine (Gueron 2016).
//!
//! Counter `i` is the field at bit `i × bits`. SGX steps its counters as a shift register; these
//! are integers, so that they can jump.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::section;
use cipherline_base::settings::Section;

use super::{CounterFormat, Formats, Preference};
use crate::{Node, Part};

pub const PART: Part<Formats> = Part {
    name: "monolithic",
    settings: Monolithic::DECLARATIONS,
    build: |blueprint| {
        let mut formats: Formats = vec![Rc::new(blueprint.section::<Monolithic>())];
        // An encrypted leaf has no tag, so its counters widen, and none straddles two AES blocks.
        if !blueprint.settings.is("scheme.leaves", "plain") {
            formats.insert(0, Rc::new(Monolithic { bits: 64 }));
        }
        Ok(formats)
    },
};

section! {
    struct Monolithic in "monolithic" {
        /// Width of each monolithic counter. Those of encrypted leaves have 64.
        bits: usize = "56", "2" ..= "64";
    }
}

impl Monolithic {
    fn largest(&self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }
}

impl CounterFormat for Monolithic {
    fn arity(&self) -> usize {
        8
    }

    fn bits(&self) -> usize {
        8 * self.bits
    }

    fn fewest_scrambled_bits(&self) -> u32 {
        if 128usize.is_multiple_of(self.bits) { self.bits as u32 } else { 1 }
    }

    fn get(&self, node: &Node, slot: usize) -> u64 {
        node.field(slot * self.bits, self.bits)
    }

    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool {
        let fits = value <= self.largest();
        if fits {
            node.set_field(slot * self.bits, self.bits, value);
        }
        fits
    }

    fn relevel(&self, _: &mut Node, _: usize, _: Preference<'_>) -> Option<Range<usize>> {
        None
    }

    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node {
        let mut node = Node::default();
        for slot in 0..8 {
            node.set_field(slot * self.bits, self.bits, random() >> 33 & self.largest() >> 1);
        }
        node
    }
}
