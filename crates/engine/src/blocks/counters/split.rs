//! Split counters (Yan et al., ISCA 2006): one shared major counter and a short minor one each.
//!
//! A counter is major ‖ minor. When a minor wraps, the major rises and every child is rewritten.
//! The 64-bit major comes first and the minors follow in slot order. Counters are 64-bit values
//! here, so the major's top bits stay zero.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::settings::Section;
use cipherline_base::{Result, bad_input, section};

use super::{CounterFormat, Formats, Preference};
use crate::{Blueprint, Node, Part};

pub const PART: Part<Formats> =
    Part { name: "split", settings: SplitSettings::DECLARATIONS, build };

section! {
    struct SplitSettings in "split" {
        /// Split counters in a line.
        arity: usize = "64", "2" ..= "256";
        /// Width of a minor counter. 64 of 6 bits leave room for the line's tag; with 7 bits the
        /// tag moves to the ECC bits.
        minor_bits: usize = "6", "1" ..= "30";
    }
}

fn build(blueprint: &Blueprint) -> Result<Formats> {
    let SplitSettings { arity, minor_bits } = blueprint.section();
    Ok(vec![Rc::new(
        Split::new(arity, minor_bits, 1).map_err(|error| error.at("split.minor_bits"))?,
    )])
}

pub(super) struct Split {
    arity: usize,
    minor_bits: usize,
    /// The line is this many equal stripes, each with a piece of the major and then its minors.
    stripes: usize,
}

impl Split {
    pub fn new(arity: usize, minor_bits: usize, stripes: usize) -> Result<Self> {
        let format = Self { arity, minor_bits, stripes };
        match format.bits() {
            ..=512 => Ok(format),
            bits => Err(bad_input!(
                "a 64-bit major and {arity} minors of {minor_bits} bits need {bits} bits, but a line has 512"
            )),
        }
    }

    fn piece_bits(&self) -> usize {
        64 >> self.stripes.trailing_zeros()
    }

    fn stripe_bits(&self) -> usize {
        self.bits() >> self.stripes.trailing_zeros()
    }

    fn minor_offset(&self, slot: usize) -> usize {
        let stripe = if self.stripes == 1 { 0 } else { slot * self.stripes / self.arity };
        (stripe + 1) * self.piece_bits() + slot * self.minor_bits
    }

    fn major(&self, node: &Node) -> u64 {
        let piece = |stripe| node.field(stripe * self.stripe_bits(), self.piece_bits());
        (0..self.stripes)
            .fold(0, |major, stripe| major | piece(stripe) << (stripe * self.piece_bits()))
    }

    fn minor_of(&self, value: u64) -> u64 {
        value & ((1 << self.minor_bits) - 1)
    }

    fn encode(&self, major: u64, mut minor: impl FnMut() -> u64) -> Node {
        let mut node = Node::default();
        for stripe in 0..self.stripes {
            let piece = Node([major; 8]).field(stripe * self.piece_bits(), self.piece_bits());
            node.set_field(stripe * self.stripe_bits(), self.piece_bits(), piece);
        }
        for slot in 0..self.arity {
            node.set_field(self.minor_offset(slot), self.minor_bits, self.minor_of(minor()));
        }
        node
    }
}

impl CounterFormat for Split {
    fn arity(&self) -> usize {
        self.arity
    }

    fn bits(&self) -> usize {
        64 + self.arity * self.minor_bits
    }

    fn fewest_scrambled_bits(&self) -> u32 {
        // Otherwise a block may hold a minor, or a part of one, without any of the major.
        let is_major_in_each_block = self.stripe_bits() == 128 || self.bits() <= 128;
        if is_major_in_each_block { self.piece_bits() as u32 } else { 1 }
    }

    fn get(&self, node: &Node, slot: usize) -> u64 {
        // Rotating lets noise in the major's unused bits spoil the value too.
        let major = self.major(node).rotate_left(self.minor_bits as u32);
        major ^ node.field(self.minor_offset(slot), self.minor_bits)
    }

    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool {
        let fits = value >> self.minor_bits == self.major(node);
        if fits {
            node.set_field(self.minor_offset(slot), self.minor_bits, self.minor_of(value));
        }
        fits
    }

    fn relevel(&self, node: &mut Node, _: usize, prefer: Preference<'_>) -> Option<Range<usize>> {
        let largest = (0..self.arity).map(|slot| self.get(node, slot)).max()?;
        let least = largest.checked_add(1)?;
        let value = prefer(least).or(least.checked_next_multiple_of(1 << self.minor_bits))?;
        *node = self.encode(value >> self.minor_bits, || value);
        Some(0..self.arity)
    }

    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node {
        self.encode(random() >> (33 + self.minor_bits), random)
    }
}
