//! The ciphers, as the engine uses them, against NIST's vectors and an independent XTS.

use std::collections::HashMap;

use aes::cipher::KeyInit;
use proptest::prelude::*;

use super::{Aes, Sha3Mac, Xts, keyed_md5};
use crate::Bytes;
use crate::settings::KeyBits;

type Case = HashMap<String, String>;

/// The cases of every response file in a folder of the reference data.
fn cases(folder: &str) -> Option<Vec<Case>> {
    let Some(data) = std::env::var_os("CIPHERLINE_REFERENCE_DATA") else {
        eprintln!("skipped: CIPHERLINE_REFERENCE_DATA is not set");
        return None;
    };
    let mut cases = Vec::new();
    for file in std::fs::read_dir(std::path::Path::new(&data).join("vectors").join(folder)).unwrap()
    {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap().replace('\r', "");
        let fields = |paragraph: &str| -> Case {
            let pairs = paragraph
                .lines()
                .filter(|line| !line.starts_with(['#', '[']))
                .filter_map(|line| line.split_once(" = "));
            pairs.map(|(name, value)| (name.to_uppercase(), value.trim().to_owned())).collect()
        };
        cases.extend(text.split("\n\n").map(fields).filter(|case| !case.is_empty()));
    }
    Some(cases)
}

fn hex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

fn aes(key: &[u8]) -> Aes {
    let mut padded = [0; 32];
    padded[..key.len()].copy_from_slice(key);
    Aes::new(&padded, if key.len() == 16 { KeyBits::Aes128 } else { KeyBits::Aes256 })
}

#[test]
fn aes_passes_the_ecb_vectors() {
    let Some(cases) = cases("aes-ecb") else { return };
    assert_eq!(cases.len(), 138);
    for case in cases {
        let (aes, mut text) = (aes(&hex(&case["KEY"])), hex(&case["PLAINTEXT"]));
        aes.encrypt(text.as_chunks_mut().0);
        assert_eq!(text, hex(&case["CIPHERTEXT"]));
        aes.decrypt(text.as_chunks_mut().0);
        assert_eq!(text, hex(&case["PLAINTEXT"]));
    }
}

#[test]
fn chained_encryption_passes_the_cbc_vectors() {
    let Some(cases) = cases("aes-cbc") else { return };
    assert_eq!(cases.len(), 138);
    for case in cases {
        let mut text = hex(&case["PLAINTEXT"]);
        aes(&hex(&case["KEY"]))
            .encrypt_chained(hex(&case["IV"]).try_into().unwrap(), text.as_chunks_mut().0);
        assert_eq!(text, hex(&case["CIPHERTEXT"]));
    }
}

#[test]
fn pads_of_counter_blocks_pass_the_ctr_vectors() {
    let Some(mut cases) = cases("aes-ctr") else { return };
    cases.retain(|case| case["KEY"].len() != 48 && case["PLAINTEXT"].len() % 32 == 0);
    assert!(cases.len() >= 6);
    for case in cases {
        let first = u128::from_str_radix(&case["IV"], 16).unwrap();
        let (plain, mut pad) = (hex(&case["PLAINTEXT"]), Bytes::ZERO);
        for (counter, block) in (first..).zip(pad.blocks_mut()) {
            *block = Aes::block((counter >> 64) as u64, counter as u64);
        }
        aes(&hex(&case["KEY"])).encrypt(pad.blocks_mut());
        assert_eq!(Bytes::new(&plain).xor(&pad)[..plain.len()], hex(&case["CIPHERTEXT"]));
    }
}

#[test]
fn keyed_md5_is_md5_of_key_and_message() {
    let Some(cases) = cases("md5") else { return };
    assert_eq!(cases.len(), 7);
    for case in cases {
        let text = &hex(&case["MSG"])[..case["LEN"].parse::<usize>().unwrap() / 8];
        let (key, message) = text.split_at(text.len().min(32));
        assert_eq!(keyed_md5(key, &[message])[..], hex(&case["MD"]));
    }
}

#[test]
fn xts_passes_the_whole_block_vectors() {
    let Some(mut cases) = cases("aes-xts/tweak-seqno") else { return };
    assert_eq!(cases.len(), 2000);
    cases.retain(|case| case["DATAUNITLEN"].parse::<u32>().unwrap() % 128 == 0);
    assert!(cases.len() > 1000);
    for case in cases {
        let (key, plain, stored) = (hex(&case["KEY"]), hex(&case["PT"]), hex(&case["CT"]));
        let (data, tweak) = key.split_at(key.len() / 2);
        let xts = Xts::new(aes(data), aes(tweak));
        let tweak = xts.tweak(case["DATAUNITSEQNUMBER"].parse().unwrap());
        assert_eq!(xts.encrypt(&Bytes::new(&plain), &tweak)[..plain.len()], stored);
        assert_eq!(xts.decrypt(&Bytes::new(&stored), &tweak)[..plain.len()], plain);
    }
}

#[test]
fn the_sha3_mac_is_sha3_of_key_and_message() {
    let Some(cases) = cases("sha3") else { return };
    assert_eq!(cases.len(), 136);
    for case in cases {
        if let Some((key, message)) = hex(&case["MSG"]).split_first_chunk() {
            assert_eq!(Sha3Mac::new(*key).digest(&[message])[..], hex(&case["MD"]));
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn xts_agrees_with_the_xts_mode_crate_on_whole_lines(keys: [[u8; 16]; 2], halves: [[u8; 32]; 2], unit: u128) {
        let [data, tweak] = keys.map(|key| aes::Aes128::new(&key.into()));
        let mut expected = halves.concat();
        xts_mode::Xts128::new(data, tweak).encrypt_sector(&mut expected, xts_mode::get_tweak_default(unit));
        let xts = Xts::new(aes(&keys[0]), aes(&keys[1]));
        prop_assert_eq!(&xts.encrypt(&Bytes::new(&halves.concat()), &xts.tweak(unit))[..64], &expected[..]);
    }
}
