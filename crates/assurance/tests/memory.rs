//! `SecureMemory` under every scheme, against a plain array.

use cipherline_assurance::{MemoryError, SecureMemory, Target};
use cipherline_base::Size;
use cipherline_engine::{Catalog, Threat};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SIZE: usize = 16 << 10;

fn memory_of(target: &Target) -> SecureMemory {
    SecureMemory::new(&Catalog::default(), target, Size(SIZE as u64)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn it_behaves_as_an_array(steps in prop::collection::vec((0..16, 0..SIZE + 300, 0..600usize, any::<u8>()), 150)) {
        for (scheme, _) in Catalog::default().presets {
            let (mut memory, mut plain) = (memory_of(&Target::new(scheme).seeded(1)), vec![0; SIZE]);
            for &(action, at, length, stride) in &steps {
                let bytes: Vec<_> = (0..length).map(|index| stride.wrapping_mul(index as u8) ^ 0x5a).collect();
                match action {
                    0 => memory.flush().unwrap(),
                    1 => memory.check().unwrap(),
                    2 => memory.rekey().unwrap(),
                    3..9 => prop_assert_eq!(memory.read(at as u64, length).ok(), plain.get(at..at + length).map(<[u8]>::to_vec)),
                    _ => {
                        let expected = plain.get_mut(at..at + length).map(|range| range.copy_from_slice(&bytes));
                        prop_assert_eq!(memory.write(at as u64, &bytes).ok(), expected);
                    }
                }
            }
            prop_assert!(memory.read(0, SIZE).unwrap() == plain, "{}", scheme);
            memory.check().unwrap();
        }
    }
}

#[test]
fn rekeying_does_not_launder_tampering() {
    let catalog = Catalog::default();
    for (scheme, _) in &catalog.presets {
        let profile = catalog.blueprint(scheme, &[], 256, 1).unwrap().scheme().unwrap().profile();
        let mut memory = memory_of(&Target::new(scheme).seeded(1));
        memory.write(0x40, b"secret").unwrap();
        memory.flush().unwrap();
        memory.dram().write_line(0x40, &[7; 64]).unwrap();
        let is_caught = matches!(memory.rekey(), Err(MemoryError::Integrity(_)));
        assert_eq!(is_caught, profile.aims_at(Threat::Spoofing), "{scheme}");
        assert_eq!(memory.read(0x1000, 1).is_err(), is_caught, "{scheme}");
    }
}

#[test]
fn rekeying_restarts_counters_that_would_run_out() {
    let mut memory = memory_of(&Target::new("sgx1").with("monolithic.bits", 4));
    for _ in 0..5 {
        (0..10).for_each(|value| memory.write(0, &[value]).unwrap());
        memory.rekey().unwrap();
    }
    let failure = (0..16).find_map(|value| memory.write(0, &[value]).err());
    assert!(matches!(failure, Some(MemoryError::Exhausted(_))));
}
