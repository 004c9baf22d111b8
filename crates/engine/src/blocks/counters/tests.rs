//! The rules that every counter format keeps, and the published overflow points.

use std::rc::Rc;

use proptest::prelude::*;

use crate::{Catalog, CounterFormat, Node};

fn formats(name: &str, changes: &[(&str, &str)]) -> Vec<Rc<dyn CounterFormat>> {
    let blueprint = Catalog::default().blueprint("none", changes, 64, 1).unwrap();
    blueprint.part_named(name).unwrap()
}

fn every_format() -> Vec<Rc<dyn CounterFormat>> {
    let mut all: Vec<_> = Catalog::default()
        .counter_formats
        .all
        .iter()
        .flat_map(|part| formats(part.name, &[]))
        .collect();
    all.extend(formats("split", &[("split.minor_bits", "7")]));
    all.extend(formats("split", &[("split.minor_bits", "3"), ("split.arity", "100")]));
    all.extend(formats("monolithic", &[("monolithic.bits", "64")]));
    all
}

fn values(format: &dyn CounterFormat, node: &Node) -> Vec<u64> {
    (0..format.arity()).map(|slot| format.get(node, slot)).collect()
}

/// The number of the first of `writes` that changes another counter too.
fn first_overflow(
    format: &dyn CounterFormat,
    writes: impl Iterator<Item = usize>,
) -> Option<usize> {
    let mut node = Node::default();
    (1..)
        .zip(writes)
        .find(|&(_, slot)| format.advance(&mut node, slot, 0).unwrap().len() > 1)
        .map(|(number, _)| number)
}

#[test]
fn one_hot_line_overflows_split_counters_when_its_minor_wraps() {
    for (bits, write) in [("6", 64), ("7", 128)] {
        let format = &formats("split", &[("split.minor_bits", bits)])[0];
        assert_eq!(first_overflow(format.as_ref(), std::iter::repeat(5)), Some(write));
    }
}

#[test]
fn a_full_monolithic_counter_is_exhausted_and_does_not_wrap() {
    let format = &formats("monolithic", &[("monolithic.bits", "3")])[0];
    let mut node = Node::default();
    let raises = std::iter::from_fn(|| format.advance(&mut node, 2, 0)).count();
    assert_eq!((raises, format.get(&node, 2)), (7, 7));
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn a_written_counter_rises_and_no_other_changes_unreported(
        spread in 1..=128usize,
        scattered: Option<u64>,
        writes in prop::collection::vec((0..128usize, prop_oneof![40 => Just(0u64), 3 => 0..40u64, 1 => 0..100_000u64]), 1..700),
    ) {
        for format in every_format() {
            let mut word = scattered.unwrap_or(0);
            let mut random = || { word = word.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1); word };
            let mut node = scattered.map_or(Node::default(), |_| format.scatter(&mut random));
            let mut before = values(format.as_ref(), &node);
            let bound = if scattered.is_some() { 1 << 31 } else { 1 };
            prop_assert!(before.iter().all(|&value| value < bound));
            for &(slot, jump) in &writes {
                let slot = slot % spread % format.arity();
                let changed = format.advance(&mut node, slot, before[slot] + jump).unwrap();
                let after = values(format.as_ref(), &node);
                prop_assert!(changed.contains(&slot) && after[slot] >= before[slot] + jump);
                for (other, (old, new)) in before.iter().zip(&after).enumerate() {
                    let is_as_reported = if changed.contains(&other) { new > old } else { new == old };
                    prop_assert!(is_as_reported, "slot {}: {} to {}", other, old, new);
                }
                prop_assert_eq!(node.low_bits(format.bits()), node);
                before = after;
            }
        }
    }

    #[test]
    fn noise_never_makes_a_format_panic_or_lower_a_counter(words: [u64; 8], slot in 0..128usize) {
        for format in every_format() {
            let (mut node, slot) = (Node(words).low_bits(format.bits()), slot % format.arity());
            let before = values(format.as_ref(), &node)[slot];
            if format.advance(&mut node, slot, 0).is_some() {
                prop_assert!(format.get(&node, slot) > before);
            }
        }
    }
}

#[test]
fn morphable_first_overflows_where_its_rules_say() {
    let format = &formats("morphable", &[])[0];
    let slots = [1, 16, 17, 32, 36, 42, 51, 64, 65, 128];
    let writes = [65_536, 1_048_561, 4_336, 8_161, 4_573, 2_647, 1_582, 961, 520, 17_025];
    assert_eq!(
        slots.map(|slots| first_overflow(format.as_ref(), (0..slots).cycle())),
        writes.map(Some)
    );
    assert_eq!(first_overflow(format.as_ref(), (0..52).chain(std::iter::repeat(0))), Some(67));
}

#[test]
fn morphable_resets_by_the_published_amounts() {
    let format = &formats("morphable", &[])[0];
    let after = |writes: &mut dyn Iterator<Item = usize>| {
        let mut node = Node::default();
        let changed = writes.map(|slot| format.advance(&mut node, slot, 0).unwrap()).last();
        (changed.unwrap(), format.get(&node, 1), format.get(&node, 127))
    };
    // Compressed, largest minor 15: the major rises by 16.
    assert_eq!(after(&mut (0..52).chain([0; 15])), (0..128, 16, 16));
    // Rebasing, a zero in the set, largest minor 7: that set's base rises by 8.
    assert_eq!(after(&mut (1..66).chain([2; 7])), (0..64, 8, 0));
    // A base passes 127: the major rises by 2.
    assert_eq!(after(&mut (0..128).cycle().take(17_025)), (0..128, 256, 256));
}

#[test]
fn an_upper_morphable_node_resets_all_128_slots_and_is_then_compressed() {
    let levels = formats("morphable", &[]);
    let (format, mut node) = (levels.last().unwrap(), Node::default());
    // 65 minors make it uniform, and slot 2 passes 7 while others are zero.
    let changed = (1..66).chain([2; 7]).map(|slot| format.advance(&mut node, slot, 0).unwrap());
    assert_eq!(changed.filter(|slots| slots.len() > 1).collect::<Vec<_>>(), vec![0..128; 1]);
    assert_eq!(values(format.as_ref(), &node), [8; 128]);
    // Alone, the hot slot now has 16 bits.
    assert!((1..1 << 16).all(|_| format.advance(&mut node, 2, 0) == Some(2..3)));
}

#[test]
fn an_upper_morphable_node_rebases_into_its_major() {
    let levels = formats("morphable", &[]);
    let format = levels.last().unwrap().as_ref();
    // It has no 7-bit base to exhaust.
    assert_eq!(first_overflow(format, (0..128).cycle().take(100_000)), None);
    // Rebasing by 1 leaves one minor in use, which gets 16 bits.
    assert_eq!(first_overflow(format, (0..128).chain(std::iter::repeat(9))), Some(128 + 65_536));
}

#[test]
fn morphable_packs_its_fields_as_documented() {
    let (format, mut node) = (&formats("morphable", &[])[0], Node::default());
    [100, 3, 100].into_iter().for_each(|slot| _ = format.advance(&mut node, slot, 0));
    assert_eq!(node.0, [0, 1 << 3, 1 << 36, 1 | 2 << 16, 0, 0, 0, 0]);
    format.advance(&mut node, 0, 70_000);
    assert_eq!(node.0, [70_000 << 1, 0, 0, 0, 0, 0, 0, 0]);
    (0..65).for_each(|slot| _ = format.advance(&mut node, slot, 0));
    // 70,000 = 546 × 128 + 112, and 64 minors of 1 fill three words.
    let ones = [0x9249_2492_4924_9249, 0x4924_9249_2492_4924, 0x2492_4924_9249_2492];
    assert_eq!(
        node.0,
        [1 | 546 << 1 | 112 << 50 | 112 << 57, ones[0], ones[1], ones[2], 1, 0, 0, 0]
    );
}

#[test]
fn vault_narrows_towards_the_root() {
    let levels = formats("vault", &[]);
    assert_eq!(
        levels.iter().map(|level| (level.arity(), level.bits())).collect::<Vec<_>>(),
        [(64, 512), (32, 448), (16, 448)]
    );
    assert_eq!(
        [0, 1].map(|level| first_overflow(levels[level].as_ref(), std::iter::repeat(9))),
        [Some(128), Some(4096)]
    );
}
