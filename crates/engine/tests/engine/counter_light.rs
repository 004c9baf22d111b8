//! Counter-light's latency, switching, fall-backs and correction.

use cipherline_engine::{AddressSpace, Engine, Fault, Line, Traffic, entropy};

use crate::common::*;

const PAPER: [(&str, &str); 2] = [("cipher.aes_units", "4"), ("cipher.xor_latency", "0")];
const ALWAYS_BUSY: (&str, &str) = ("counter_light.threshold", "0");

/// What the parity of a stored line holds beyond the XOR of its other nine words.
fn metadata(engine: &mut Engine, number: u64) -> u64 {
    let stored = engine.untrusted().unwrap().read(Line(number));
    (0..10).fold(0, |sum, word| sum ^ stored.word(word))
}

fn spoil(engine: &mut Engine, number: u64, chip: usize, bits: u64) {
    let memory = engine.untrusted().unwrap();
    let stored = memory.read(Line(number));
    memory.write(Line(number), stored.with_word(chip, stored.word(chip) ^ bits));
}

/// An engine whose line 5 was written last, in the chosen mode.
fn written(changes: &[(&str, &str)], is_counterless: bool, bytes: &[u8; 64]) -> Engine {
    let mode = if is_counterless { ALWAYS_BUSY } else { ("counter_light.switching", "false") };
    let mut engine = engine("counter-light", &[changes, &[mode]].concat(), EXACT);
    [[1; 64], *bytes].iter().for_each(|bytes| engine.write(line(5), bytes).unwrap());
    engine.flush().unwrap();
    assert_eq!(metadata(&mut engine, 5), if is_counterless { u32::MAX.into() } else { 2 });
    engine
}

#[test]
fn a_memoized_counter_costs_two_nanoseconds_less_half_a_burst() {
    let latency = |scheme, changes: &[(&str, &str)]| {
        let mut bench = bench(scheme, &[&PAPER, changes].concat(), TIMED);
        [0, 0].into_iter().for_each(|number| bench.engine.write(line(number), &[0; 64]).unwrap());
        bench.unloaded_latency(line(0)).unwrap()
    };
    assert_eq!(latency("xts", &[]), ns(50.0 + 10.0));
    for scheme in ["counter-light", "counter-light-hardened"] {
        assert_eq!(latency(scheme, &[]), ns(50.0 + 0.75));
        assert_eq!(latency(scheme, &[("cipher.dot_product_latency", "0")]), ns(50.0 - 1.25 + 2.0));
        assert_eq!(
            latency(scheme, &[("counters.start", "scattered")]),
            ns(50.0 - 1.25 + 10.0 + 2.0)
        );
        assert_eq!(latency(scheme, &[ALWAYS_BUSY]), ns(50.0 + 10.0));
    }
}

#[test]
fn reads_make_no_metadata_traffic() {
    let mut engine = engine(
        "counter-light",
        &[("counters.start", "aged"), ("counters.aged_region", "64KiB")],
        EXACT,
    );
    (0..5000)
        .for_each(|number| assert_eq!(engine.read(line(number * 51), 0), Ok(Some(&[0; 64][..]))));
    assert_eq!(engine.traffic().total(), 5000);
}

#[test]
fn writes_are_counterless_from_24000_accesses_until_a_quiet_epoch_has_passed() {
    let mut bench = bench("counter-light", &[], EXACT);
    let is_counterless = |engine: &mut Engine| {
        engine.write(line(0), &[0; 64]).unwrap();
        metadata(engine, 0) == u64::from(u32::MAX)
    };
    (0..24_000).for_each(|number| assert!(bench.engine.read(line(number), 0).is_ok()));
    assert!(!is_counterless(&mut bench.engine));
    assert!(is_counterless(&mut bench.engine));
    bench.pause(ns(199_999.0));
    assert!(is_counterless(&mut bench.engine));
    bench.pause(ns(1.0));
    assert!(!is_counterless(&mut bench.engine));
    // The counterless writes between them left the counter alone.
    assert_eq!(metadata(&mut bench.engine, 0), 2);
}

#[test]
fn a_line_whose_counter_is_exhausted_stays_counterless() {
    let mut engine = engine("counter-light", &[("counter_light.metadata_bits", "3")], EXACT);
    let seen = (1..=9u8).map(|byte| {
        engine.write(line(0), &[byte; 64]).unwrap();
        assert_eq!(engine.read(line(0), 0), Ok(Some(&[byte; 64][..])));
        metadata(&mut engine, 0)
    });
    assert_eq!(seen.collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6, 7, 7, 7]);
    assert_eq!(engine.stats()["exhausted_writes"], 3);
}

#[test]
fn any_one_of_the_ten_chips_is_corrected_in_both_modes() {
    let bytes = std::array::from_fn(|at| at as u8);
    for (is_counterless, chip) in
        [false, true].into_iter().flat_map(|mode| (0..10).map(move |chip| (mode, chip)))
    {
        // Among the errors are those that spare the metadata, and those that swap its mode.
        for bits in (0..64).map(|bit| 1 << bit).chain([
            u64::MAX,
            u64::from(u32::MAX ^ 2),
            0x1234_5678_9abc_def0,
        ]) {
            let mut engine = written(&[], is_counterless, &bytes);
            spoil(&mut engine, 5, chip, bits);
            assert_eq!(engine.read(line(5), 0), Ok(Some(&bytes[..])), "chip {chip}, bits {bits:x}");
            assert_eq!(engine.repairs(), 1);
        }
    }
}

#[test]
fn two_failed_chips_are_detected() {
    for is_counterless in [false, true] {
        let mut engine = written(&[], is_counterless, &[3; 64]);
        [(2, 0xff), (7, 0xf000)]
            .into_iter()
            .for_each(|(chip, bits)| spoil(&mut engine, 5, chip, bits));
        assert_eq!(engine.read(line(5), 0), Err(Fault::Tampered(Line(5))));
    }
}

#[test]
fn a_line_can_still_be_corrected_after_its_neighbour_overflowed() {
    let mut engine =
        written(&[("scheme.counters", "split"), ("tree.updates", "lazy")], false, &[3; 64]);
    spoil(&mut engine, 6, 1, 0xff);
    (0..64).for_each(|_| engine.write(line(7), &[0; 64]).unwrap());
    assert_eq!(moved(&engine, Traffic::Overflow), (63, 63));
    spoil(&mut engine, 5, 4, u64::MAX);
    assert_eq!(engine.read(line(5), 0), Ok(Some(&[3; 64][..])));
    assert_eq!(engine.repairs(), 2);
}

#[test]
fn a_faulty_rank_is_counterless_and_corrected_without_the_tree() {
    let mut engine = engine("counter-light", &[("counter_light.faulty_ranks", "1")], EXACT);
    engine.write(line(128), &[9; 64]).unwrap();
    for (number, byte) in [(128, 9), (129, 0)] {
        spoil(&mut engine, number, 3, u64::MAX);
        assert_eq!(engine.read(line(number), 0), Ok(Some(&[byte; 64][..])));
    }
    assert_eq!(engine.traffic().total(), 3);
}

#[test]
fn a_faulty_bank_is_counterless_and_the_rest_of_its_rank_is_not() {
    // Lines 128 to 255 are in bank 0 of rank 1, and 384 to 511 in its bank 1.
    let transfers = |number| {
        let mut engine = engine("counter-light", &[("counter_light.faulty_banks", "1:1")], EXACT);
        engine.write(line(number), &[9; 64]).unwrap();
        engine.traffic().total()
    };
    assert_eq!(transfers(384), 1);
    assert!(transfers(128) > 1 && transfers(256) > 1);
}

#[test]
fn entropy_settles_repairs_that_verify_in_both_modes() {
    assert_eq!(
        [[7; 64], std::array::from_fn(|at| at as u8 % 4), std::array::from_fn(|at| at as u8)]
            .map(|line| entropy(&line)),
        [0.0, 2.0, 6.0]
    );
    // With a 6-bit MAC, one of the other mode's ten trials matches by chance about once in seven.
    let recovered = |tie_break| {
        let outcomes = (0..200u8).filter(|&byte| {
            let mut engine = written(
                &[("scheme.mac_bits", "6"), ("counter_light.entropy_tie_break", tie_break)],
                false,
                &[byte; 64],
            );
            spoil(&mut engine, 5, 2, u64::MAX - u64::from(byte));
            engine.read(line(5), 0) == Ok(Some(&[byte; 64][..]))
        });
        outcomes.count()
    };
    assert!(recovered("true") > recovered("false") + 10);
}

#[test]
fn a_line_replayed_to_another_machine_decrypts_unless_hardened() {
    for (scheme, outcome) in [
        ("counter-light", Ok(Some(&[0x5e; 64][..]))),
        ("counter-light-hardened", Err(Fault::Tampered(Line(0)))),
    ] {
        let mut engine = engine(scheme, &[], EXACT);
        let [victim, attacker] = [1, 2].map(|space| line(0).owned_by(AddressSpace(space)));
        engine.write(victim, &[0x5e; 64]).unwrap();
        let recorded = engine.untrusted().unwrap().read(Line(0));
        engine.write(attacker, &[0; 64]).unwrap();
        engine.untrusted().unwrap().write(Line(0), recorded);
        assert_eq!(engine.read(attacker, 0), outcome);
    }
}
