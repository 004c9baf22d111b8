//! The table and the update policy against the paper's rules and examples.

use std::rc::Rc;

use proptest::prelude::*;

use super::policy::Policy;
use super::settings::MemoSettings;
use super::table::Table;
use crate::{Catalog, CounterFormat, Formats, Moment, Node};

fn format(name: &str) -> Rc<dyn CounterFormat> {
    let blueprint = Catalog::default().blueprint("none", &[], 64, 1).unwrap();
    blueprint.part_named::<Formats>(name).unwrap().remove(0)
}

fn policy(settings: MemoSettings, starts: &[u64]) -> Policy {
    Policy::new(&settings, Table::holding(&settings, starts.iter().copied()))
}

fn single_values() -> MemoSettings {
    MemoSettings { group_size: 1, ..Default::default() }
}

fn read(table: &mut Table, value: u64, times: usize) {
    (0..times).for_each(|_| _ = table.note_read(value, Moment::default()));
}

fn starts(table: &Table) -> Vec<u64> {
    table.values().step_by(8).collect()
}

#[test]
fn figure_6_one_value_comes_to_cover_every_written_block() {
    let (format, mut policy) = (format("monolithic"), policy(single_values(), &[20_000_000]));
    // The figure has ten million blocks; a hundredth of them makes the same point.
    for block in 1..=100_000 {
        let mut node = Node::default();
        format.advance(&mut node, 0, 8000 + block);
        policy.write(format.as_ref(), &mut node, 0, false);
        assert_eq!(format.get(&node, 0), 20_000_000);
    }
    assert_eq!(policy.coverage(), 100_000.0);
}

#[test]
fn figure_7_a_block_steps_through_the_memoized_values_and_then_by_one() {
    let (format, mut policy) = (format("monolithic"), policy(single_values(), &[35, 40, 42, 46]));
    let mut node = Node::default();
    format.advance(&mut node, 0, 23);
    let values = [(); 6]
        .map(|()| policy.write(format.as_ref(), &mut node, 0, false).map(|_| format.get(&node, 0)));
    assert_eq!(values, [35, 40, 42, 46, 47, 48].map(Some));
}

#[test]
fn a_jump_that_overflows_is_charged_until_the_budget_is_spent() {
    let settings = MemoSettings { epoch: 20_000, ..Default::default() };
    let (format, mut policy) = (format("split"), policy(settings, &[1000]));
    let first_write = |policy: &mut Policy| {
        let mut node = Node::default();
        policy.write(format.as_ref(), &mut node, 0, false);
        format.get(&node, 0)
    };
    // 1% of the epoch is 200 accesses, and each overflow costs 2 × 63.
    assert_eq!([(); 3].map(|()| first_write(&mut policy)), [1000, 1000, 1]);
    assert_eq!(policy.counts.spent, 252);
    // Two more epochs leave 600 − 252 = 348, carried over.
    policy.end_epoch();
    policy.end_epoch();
    assert_eq!([(); 4].map(|()| first_write(&mut policy)), [1000, 1000, 1000, 1]);
}

#[test]
fn without_budget_an_unavoidable_overflow_still_lands_on_a_memoized_value() {
    let (format, mut policy) =
        (format("split"), policy(MemoSettings { budget: 0.0, ..Default::default() }, &[1000]));
    let mut node = Node::default();
    let changed: Vec<_> = (0..64)
        .map(|_| policy.write(format.as_ref(), &mut node, 3, false).unwrap().len())
        .collect();
    assert_eq!(changed, [vec![1; 63], vec![64]].concat());
    assert_eq!((format.get(&node, 3), format.get(&node, 4), policy.counts.spent), (1000, 1000, 0));
}

#[test]
fn a_storm_of_overflows_pauses_the_policy_for_the_rest_of_the_epoch() {
    let (format, mut policy) = (
        format("split"),
        policy(MemoSettings { storm_overflows: 2, ..Default::default() }, &[1000]),
    );
    let overflows = |policy: &mut Policy| {
        policy.write(format.as_ref(), &mut Node::default(), 0, false).unwrap().len() > 1
    };
    assert_eq!([(); 3].map(|()| overflows(&mut policy)), [true, true, false]);
    assert!(!policy.read(5, true, Moment::default(), true));
    policy.end_epoch();
    assert!(overflows(&mut policy));
}

#[test]
fn a_read_is_rewritten_only_if_it_misses_and_a_higher_value_is_memoized() {
    let mut policy = policy(MemoSettings::default(), &[100]);
    assert_eq!(
        [99, 100, 107, 108].map(|value| policy.read(value, true, Moment::default(), true)),
        [true, false, false, false]
    );
}

#[test]
fn a_new_group_starts_at_the_first_monitored_value_above_98_percent_of_reads() {
    // The table ends at 127, so it monitors 128, 136 .. 256, and then 256 + 16, 256 + 32 ...
    for (low_reads, high, start) in [
        (200_000, 300, 128),
        (0, 150, 152),
        (0, 152, 160),
        (0, 300, 320),
        (0, 900_000, 256 + (1 << 17)),
    ] {
        let mut table = Table::new(&MemoSettings::default());
        table.note_value(1 << 40);
        read(&mut table, 5, low_reads);
        read(&mut table, high, 2047);
        assert_eq!(table.target(128), None);
        read(&mut table, high, 1);
        assert_eq!(table.target(128), Some(start));
    }
}

#[test]
fn a_new_group_starts_no_higher_than_one_above_the_largest_counter() {
    let mut table = Table::new(&MemoSettings::default());
    read(&mut table, 300, 2048);
    assert_eq!(table.target(128), Some(301));
}

#[test]
fn the_least_used_group_is_evicted_but_returns_if_it_is_used_more() {
    let mut table = Table::new(&MemoSettings {
        entries: 32,
        insert_after: 1,
        recent_values: 2,
        ..Default::default()
    });
    [(0, 50), (8, 10), (16, 40), (32, 1)]
        .into_iter()
        .for_each(|(value, times)| read(&mut table, value, times));
    // Group 24 is unused, but it is the newest.
    assert_eq!(starts(&table), [0, 16, 24, 32]);
    [9, 10, 9, 11].into_iter().for_each(|value| read(&mut table, value, 1));
    assert_eq!(
        [8, 9, 10, 11].map(|value| table.lookup(value).is_some()),
        [false, true, false, true]
    );
    assert_eq!(table.target(9), Some(16));
    table.end_epoch();
    assert_eq!(starts(&table), [0, 8, 16, 32]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn groups_stay_full_disjoint_and_below_the_system_maximum(reads in prop::collection::vec(0..600u64, 1..1500)) {
        let mut table = Table::new(&MemoSettings { entries: 32, insert_after: 3, evicted_groups: 4, ..Default::default() });
        let mut largest = 31;
        for (number, value) in reads.into_iter().enumerate() {
            let value = value + number as u64;
            largest = largest.max(value);
            table.note_read(value, Moment::default());
            if number % 50 == 0 {
                table.end_epoch();
            }
            let values: Vec<_> = table.values().collect();
            prop_assert!(values.len() == 32 && values.is_sorted_by(|a, b| a < b));
            prop_assert!(values[24] <= largest + 1);
            prop_assert_eq!(table.target(value), values.iter().copied().find(|&held| held >= value));
        }
    }
}

#[test]
fn without_the_system_max_rule_a_group_may_start_above_every_counter() {
    let newest = |system_max| {
        let mut table = Table::new(&MemoSettings { system_max, ..Default::default() });
        read(&mut table, 130, 2048);
        *starts(&table).last().unwrap()
    };
    // The table ends at 127, and the first monitored value above 130 is 127 + 9.
    assert_eq!([newest(true), newest(false)], [131, 136]);
}
