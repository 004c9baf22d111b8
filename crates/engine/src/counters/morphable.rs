//! Morphable counters (Saileshwar et al., MICRO 2018): 128 counters in 448 bits.
//!
//! | bits | compressed (bit 0 clear) | rebasing (bit 0 set) |
//! |---|---|---|
//! | 1–63 | major 57, width code 6 | major 49, two bases of 7 |
//! | 64–447 | which minors are non-zero 128, those minors in slot order 256 | 128 minors of 3 |
//! | value | major + minor | major × 128 + base + minor |
//!
//! The width code is an index into [`WIDTHS`]. Every tree level uses this one codec.

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::settings::Section;
use cipherline_base::{Picos, section};

use super::{CounterFormat, Formats, Preference};
use crate::{Node, Part};

pub(super) const PART: Part<Formats> = Part {
    name: "morphable",
    settings: Morphable::DECLARATIONS,
    build: |blueprint| Ok(vec![Rc::new(blueprint.section::<Morphable>())]),
};

section! {
    struct Morphable in "morphable" {
        /// Time to extract a counter from a line of Morphable counters.
        decode_latency: Picos = "3ns", "0" ..= "100us";
    }
}

const SLOTS: usize = 128;
/// Slots that share a base.
const SET: usize = 64;
/// The most non-zero minors, and the width that each then gets.
const WIDTHS: [(usize, usize); 6] = [(16, 16), (32, 8), (36, 7), (42, 6), (51, 5), (64, 4)];
/// The largest major that both forms can hold.
const LARGEST_MAJOR: u64 = (1 << 56) - 1;
const LARGEST_BASE: u64 = 127;
const LARGEST_SHORT_MINOR: u64 = 7;

impl CounterFormat for Morphable {
    fn arity(&self) -> usize {
        SLOTS
    }

    fn bits(&self) -> usize {
        448
    }

    fn decode_latency(&self) -> Picos {
        self.decode_latency
    }

    fn get(&self, node: &Node, slot: usize) -> u64 {
        if is_rebasing(node) {
            rebasing::floor(node, slot) + rebasing::minor(node, slot)
        } else {
            compressed::major(node) + compressed::minor(node, slot)
        }
    }

    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool {
        if is_rebasing(node) {
            rebasing::try_raise(node, slot, value)
        } else {
            compressed::try_raise(node, slot, value)
        }
    }

    fn relevel(
        &self,
        node: &mut Node,
        slot: usize,
        prefer: Preference<'_>,
    ) -> Option<Range<usize>> {
        let above =
            |slots: Range<usize>| slots.map(|slot| self.get(node, slot) + 1).max().unwrap_or(0);
        if !is_rebasing(node) {
            let least = above(0..SLOTS);
            let major =
                Some(prefer(least).unwrap_or(least)).filter(|&major| major <= LARGEST_MAJOR)?;
            let is_crowded =
                compressed::minor(node, slot) == 0 && compressed::non_zero(node).count_ones() >= 64;
            *node =
                if is_crowded { rebasing::level_at(major) } else { compressed::level_at(major) };
            return Some(0..SLOTS);
        }
        let set = rebasing::set_of(slot);
        let least = above(set.clone());
        let base = prefer(least).unwrap_or(least) - rebasing::major(node) * 128;
        if base <= LARGEST_BASE {
            rebasing::rewrite_set(node, slot, base, |_| 0);
            return Some(set);
        }
        let major = prefer(above(0..SLOTS)).unwrap_or((rebasing::major(node) + 2) * 128);
        *node = compressed::level_at(Some(major).filter(|&major| major <= LARGEST_MAJOR)?);
        Some(0..SLOTS)
    }

    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node {
        let mut node = Node(std::array::from_fn(|word| if word < 7 { random() } else { 0 }));
        node.set_field(0, 50, random() >> 41 << 1 | 1);
        node
    }
}

fn is_rebasing(node: &Node) -> bool {
    node.0[0] & 1 == 1
}

/// Zero-counter compression: the fewer minors are in use, the wider each is.
mod compressed {
    use super::{LARGEST_MAJOR, LARGEST_SHORT_MINOR, Node, SLOTS, WIDTHS, rebasing};

    const MINORS_AT: usize = 192;

    pub fn level_at(major: u64) -> Node {
        Node([major << 1, 0, 0, 0, 0, 0, 0, 0])
    }

    pub fn major(node: &Node) -> u64 {
        node.field(1, 57)
    }

    pub fn non_zero(node: &Node) -> u128 {
        u128::from(node.0[1]) | u128::from(node.0[2]) << 64
    }

    pub fn minor(node: &Node, slot: usize) -> u64 {
        field_of(node, slot).map_or(0, |(offset, width)| node.field(offset, width))
    }

    pub fn try_raise(node: &mut Node, slot: usize, value: u64) -> bool {
        let (major, raised) = (major(node), value - major(node));
        if let Some((offset, width)) = field_of(node, slot) {
            let fits = raised >> width == 0;
            if fits {
                node.set_field(offset, width, raised);
            }
            return fits;
        }
        let (old, in_use) = (*node, non_zero(node) | 1 << slot);
        let minor_of = |other| if other == slot { raised } else { minor(&old, other) };
        let slots = || (0..SLOTS).filter(|other| in_use >> other & 1 == 1);
        let largest = slots().map(minor_of).max().unwrap_or(0);
        match WIDTHS.iter().position(|&(most, _)| in_use.count_ones() as usize <= most) {
            Some(code) if largest >> WIDTHS[code].1 == 0 => {
                let width = WIDTHS[code].1;
                *node = Node([
                    major << 1 | (code as u64) << 58,
                    in_use as u64,
                    (in_use >> 64) as u64,
                    0,
                    0,
                    0,
                    0,
                    0,
                ]);
                for (position, other) in slots().enumerate() {
                    node.set_field(MINORS_AT + position * width, width, minor_of(other));
                }
            }
            None if largest <= LARGEST_SHORT_MINOR && major <= LARGEST_MAJOR => {
                *node = rebasing::level_at(major);
                [0, SLOTS - 1]
                    .into_iter()
                    .for_each(|member| rebasing::rewrite_set(node, member, major % 128, minor_of));
            }
            _ => return false,
        }
        true
    }

    /// The offset and width of a minor that is in use.
    fn field_of(node: &Node, slot: usize) -> Option<(usize, usize)> {
        let (most, width) = WIDTHS[(node.field(58, 6) as usize).min(WIDTHS.len() - 1)];
        let position = (non_zero(node) & ((1 << slot) - 1)).count_ones() as usize;
        (non_zero(node) >> slot & 1 == 1 && position < most)
            .then_some((MINORS_AT + position * width, width))
    }
}

/// Minor-counter rebasing: what all minors of a set have in common moves into its base.
mod rebasing {
    use super::{LARGEST_BASE, LARGEST_SHORT_MINOR, Node, Range, SET};

    pub fn level_at(value: u64) -> Node {
        let base = value % 128;
        Node([1 | (value / 128) << 1 | base << 50 | base << 57, 0, 0, 0, 0, 0, 0, 0])
    }

    pub fn set_of(slot: usize) -> Range<usize> {
        slot / SET * SET..(slot / SET + 1) * SET
    }

    pub fn major(node: &Node) -> u64 {
        node.field(1, 49)
    }

    /// The value of a zero minor in the set of `slot`.
    pub fn floor(node: &Node, slot: usize) -> u64 {
        major(node) * 128 + node.field(base_offset(slot), 7)
    }

    pub fn minor(node: &Node, slot: usize) -> u64 {
        node.field(64 + 3 * slot, 3)
    }

    pub fn try_raise(node: &mut Node, slot: usize, value: u64) -> bool {
        let raised = value - floor(node, slot);
        if raised <= LARGEST_SHORT_MINOR {
            node.set_field(64 + 3 * slot, 3, raised);
            return true;
        }
        let old = *node;
        let minor_of = |other| if other == slot { raised } else { minor(&old, other) };
        let smallest = set_of(slot).map(minor_of).min().unwrap_or(0);
        let base = node.field(base_offset(slot), 7) + smallest;
        let fits = raised - smallest <= LARGEST_SHORT_MINOR && base <= LARGEST_BASE;
        if fits {
            rewrite_set(node, slot, base, |other| minor_of(other) - smallest);
        }
        fits
    }

    /// Gives the set of `member` a new base and new minors.
    pub fn rewrite_set(node: &mut Node, member: usize, base: u64, minor_of: impl Fn(usize) -> u64) {
        node.set_field(base_offset(member), 7, base);
        set_of(member).for_each(|slot| node.set_field(64 + 3 * slot, 3, minor_of(slot)));
    }

    fn base_offset(slot: usize) -> usize {
        50 + 7 * (slot / SET)
    }
}
