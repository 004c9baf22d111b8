//! The native format: round trips, contents, threads and damage.

mod common;

use std::path::Path;

use cipherline_base::Progress;
use cipherline_workload::{Kind, Plan, Record, Workload, convert, inspect};
use common::*;
use proptest::prelude::*;

fn converted(workload: &str, folder: &Path) -> String {
    let output = folder.join("converted.clt");
    convert(workload, None, 1, &output, &Progress::default()).unwrap();
    output.to_str().unwrap().to_owned()
}

fn native(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    std::fs::write(&input, text).unwrap();
    std::fs::read(converted(input.to_str().unwrap(), folder.path())).unwrap()
}

fn open(workload: &str) -> Box<dyn Workload> {
    Plan::parse(workload, None).unwrap()[0].open(1, &Progress::default()).unwrap()
}

fn records(workload: &mut dyn Workload) -> Vec<Record> {
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    loop {
        workload.fill(0, &mut batch).unwrap();
        if batch.is_empty() {
            return all;
        }
        all.extend(batch.iter().filter(|record| matches!(record.kind, Kind::Load | Kind::Store)));
    }
}

/// A file written from the specification, of bare chunks: a thread and its codes, each.
fn specified(version: u8, threads: u8, chunks: &[(u8, &[u8])]) -> Vec<u8> {
    let sealed = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat();
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut file = sealed([&b"\x89CLT\r\n\x1a\n"[..], &[version, 0, threads], &[0; 9]].concat());
    for (number, (thread, codes)) in (0..).zip(chunks) {
        let length = codes.len() as u32;
        file.extend(sealed(words(&[
            u32::from(*thread) << 16,
            number,
            length + 12,
            length + 12,
            0,
            0,
            0,
        ])));
        file.extend(words(&[length, 0, 0]).iter().chain(*codes));
    }
    [file, sealed(words(&[2, chunks.len() as u32, 0, 0, 0, 0, 0]))].concat()
}

#[test]
fn a_converted_program_gives_the_same_records_values_and_final_contents() {
    let folder = tempfile::tempdir().unwrap();
    for program in ["gups:size=1MiB,updates=200K", "bfs:size=1MiB"] {
        let (mut original, mut copy) = (open(program), open(&converted(program, folder.path())));
        let expected = records(original.as_mut());
        assert!(records(copy.as_mut()) == expected, "{program}");
        for record in expected.iter().step_by(97) {
            let (mut ours, mut theirs) = ([0; 64], [1; 64]);
            assert!(copy.contents(record.address & !63, &mut ours));
            assert!(original.contents(record.address & !63, &mut theirs));
            assert_eq!(ours, theirs);
        }
    }
}

#[test]
fn threads_and_their_barriers_survive_conversion() {
    let (folder, program) = (tempfile::tempdir().unwrap(), "bfs:size=2MiB,threads=3");
    let [original, copy] = [program, &converted(program, folder.path())]
        .map(|workload| inspect(workload, None, 1, &Progress::default()).unwrap());
    for key in ["threads", "instructions", "reads", "writes", "lines", "longest_chain"] {
        assert_eq!(original[key], copy[key], "{key}");
    }
}

#[test]
fn a_thread_passes_a_wait_only_after_the_signal_has_been_reached() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edge.clt");
    std::fs::write(&path, specified(1, 2, &[(0, &[3, 50, 11]), (1, &[15, 0, 1, 3, 7])])).unwrap();
    let (mut trace, mut batch) = (open(path.to_str().unwrap()), Vec::new());
    for thread in [1, 0] {
        trace.fill(thread, &mut batch).unwrap();
        assert_eq!(batch.last().unwrap().kind, Kind::Barrier);
    }
    assert_eq!(trace.release(0b10, true), Ok(0));
    assert_eq!(trace.release(0b11, false), Ok(0b11));
    trace.fill(1, &mut batch).unwrap();
    assert_eq!(batch, [Record { gap: 7, ..Record::default() }]);

    std::fs::write(&path, specified(1, 2, &[(0, &[15, 1, 1, 11]), (1, &[15, 0, 1, 11])])).unwrap();
    let error = inspect(path.to_str().unwrap(), None, 1, &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("wait for one another"), "{error}");
}

#[test]
fn a_later_version_is_refused_by_name() {
    assert_refused(specified(2, 1, &[]), None, "format version 2 needs a newer Cipherline");
}

#[test]
fn a_cut_file_says_how_much_is_sound() {
    // One instruction in each line.
    let lines = (0..400_000u64).map(|line| format!("0 {} R\n", line.pow(3) % 999_999_937));
    let bytes = native(&lines.collect::<String>());
    let first = 24 + 32 + u32::from_le_bytes(bytes[32..36].try_into().unwrap());
    let instructions = u64::from_le_bytes(bytes[40..48].try_into().unwrap());
    assert!((1..400_000).contains(&instructions));
    let sound = format!("its first {first} bytes are sound: 1 chunks with {instructions} instr");
    assert_refused(&bytes[..first as usize + 100], None, &format!("cut short; {sound}"));
    assert_refused(&bytes[..first as usize], None, &format!("cut short; {sound}"));
    assert_refused(bytes.repeat(2), None, "followed by other data");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn imported_traces_convert_without_loss(
        lines in prop::collection::vec((0..4usize, number(64), number(7), number(40)), 1..200),
    ) {
        let (mut lackey, mut requests) = ("I 0,1\n".to_owned(), String::new());
        for (kind, address, size, clock) in lines {
            lackey += &format!("{} {address:x},{size}\n", ["I", "L", "S", "M"][kind]);
            requests += &format!("{clock}: ({size}) {} {address:#x}\n", ["read", "write"][kind % 2]);
        }
        for text in [lackey, requests] {
            prop_assert_eq!(read(native(&text)).records, read(text).records);
        }
    }

    #[test]
    fn no_changed_or_missing_byte_goes_unnoticed(at: prop::sample::Index, flip in 1..=255u8) {
        let mut bytes = native("3 4096\n0 0x2040 8256\n17 -64\n");
        prop_assert!(read_as(&bytes[..at.index(bytes.len())], Some("cipherline")).is_err());
        *at.get_mut(&mut bytes) ^= flip;
        prop_assert!(read_as(bytes, Some("cipherline")).is_err());
    }
}
