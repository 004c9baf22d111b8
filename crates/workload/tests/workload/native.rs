//! The native format: round trips, contents, threads and damage.

use std::path::Path;

use cipherline_base::bdi::compressed_size;
use cipherline_base::{Error, Progress};
use cipherline_workload::{
    Contents, Keep, Kind, Output, Part, Plan, Reading, Record, Workload, convert, inspect,
};
use proptest::prelude::*;

use crate::common::*;

fn converted(workload: &str, values: bool, folder: &Path) -> String {
    let (file, path) = tempfile::NamedTempFile::new_in(folder).unwrap().keep().unwrap();
    let output = Output { file, name: path.to_str().unwrap().to_owned(), origin: None };
    let keep = Keep { values, arguments: false };
    convert(workload, &lenient(None), 1, keep, &output, &Progress::default()).unwrap();
    output.name
}

fn native(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    std::fs::write(&input, text).unwrap();
    std::fs::read(converted(input.to_str().unwrap(), false, folder.path())).unwrap()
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
        all.extend(batch.iter().filter(|record| record.is_access() || record.kind.is_branch()));
    }
}

/// A file written from the specification, of bare chunks: a thread and its codes, each.
fn specified(version: u8, threads: u8, chunks: &[(u8, &[u8])]) -> Vec<u8> {
    let chunks = chunks.iter().map(|&(thread, codes)| (thread, payload([codes, &[], &[], &[]])));
    file_of([version, 0, threads, 0, 0, 0], chunks.collect())
}

fn payload(sections: [&[u8]; 4]) -> Vec<u8> {
    [words(&sections.map(|section| section.len() as u32)[..3]), sections.concat()].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// `fields` are the header's from the version to the flags.
fn file_of(fields: [u8; 6], chunks: Vec<(u8, Vec<u8>)>) -> Vec<u8> {
    let sealed = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat();
    let mut file = sealed([&b"\x89CLT\r\n\x1a\n"[..], &fields, &[0; 6]].concat());
    for (number, (thread, payload)) in (0..).zip(&chunks) {
        let length = payload.len() as u32;
        file.extend(sealed(words(&[u32::from(*thread) << 16, number, length, length, 0, 0, 0])));
        file.extend(payload);
    }
    [file, sealed(words(&[2, chunks.len() as u32, 0, 0, 0, 0, 0]))].concat()
}

fn saved(bytes: Vec<u8>, folder: &Path) -> String {
    let path = folder.join("saved.clt");
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().to_owned()
}

fn put_difference(section: &mut Vec<u8>, number: u64, base: u64) {
    let difference = number.wrapping_sub(base) as i64;
    let mut left = (difference << 1 ^ difference >> 63) as u64;
    while left >= 128 {
        section.push(left as u8 | 128);
        left >>= 7;
    }
    section.push(left as u8);
}

/// Each store, of a size, an address and a value, in a chunk of its own. Its address is the last
/// plus a difference, and it has a new shape.
fn stores_in_version_1(stores: &[(u8, u64, u64)], is_clocked: bool) -> Vec<u8> {
    let chunk = |&(size, address, value): &(u8, u64, u64)| {
        let (mut addresses, mut values, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        put_difference(&mut addresses, address, 0);
        if is_clocked {
            put_difference(&mut values, 1000 + address, 0);
        }
        match size {
            ..=8 => put_difference(&mut values, value, 0),
            _ => bytes = value.to_le_bytes().repeat(usize::from(size) / 8),
        }
        (0, payload([&[0b0101_0001, 0, size], &addresses, &values, &bytes]))
    };
    let [pacing, flags] = if is_clocked { [2, 9] } else { [0, 8] };
    file_of([1, 0, 1, 0, pacing, flags], stores.iter().map(chunk).collect())
}

#[test]
fn a_converted_program_gives_the_same_records_values_and_final_contents() {
    let folder = tempfile::tempdir().unwrap();
    for program in ["gups:size=1MiB,updates=200K", "bfs:size=1MiB", "kv:size=1MiB,requests=3K"] {
        let (mut original, mut copy) =
            (open(program), open(&converted(program, true, folder.path())));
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
    let [original, copy] = [program, &converted(program, false, folder.path())]
        .map(|workload| inspect(workload, &Reading::default(), 1, &Progress::default()).unwrap());
    for key in ["threads", "instructions", "reads", "writes", "lines", "longest_chain", "branches"]
    {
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
    let error =
        inspect(path.to_str().unwrap(), &Reading::default(), 1, &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("wait for one another"), "{error}");
}

#[test]
fn events_make_a_store_non_temporal_and_a_load_a_flush() {
    // Each access has a new shape: a gap of 2, and its size.
    let codes = [27, 64 | 1, 2, 16, 31, 64, 2, 1, 35];
    let (folder, mut batch) = (tempfile::tempdir().unwrap(), Vec::new());
    open(&saved(specified(2, 1, &[(0, &codes)]), folder.path())).fill(0, &mut batch).unwrap();
    let found: Vec<_> = batch.iter().map(|it| (it.kind, it.size, it.instructions())).collect();
    assert_eq!(found, [(Kind::NonTemporal, 16, 3), (Kind::Flush, 1, 3), (Kind::Fence, 0, 0)]);
    for codes in [&[27][..], &[27, 64, 2, 16], &[31, 64 | 1, 2, 1], &[31, 31]] {
        assert_refused(specified(2, 1, &[(0, codes)]), None, "malformed");
    }
}

#[test]
fn branches_and_requests_are_read_as_specified() {
    let (load, branch, taken, new_pc, new_gap) = (64, 131, 4, 32, 64);
    let [none, same_loads, new_loads] = [8, 16, 24];
    #[rustfmt::skip]
    let codes = [
        // At PC 5, after 3 instructions. It waits for the loads 2 and 1 back.
        branch | taken | new_pc | new_gap | new_loads, 10, 6, 5, 1,
        load | new_pc, 2, 0, 8,
        branch | taken | new_pc | same_loads, 1,
        load & !new_gap,
        branch | taken,
        // At PC 9, part of the instruction before, to 7.
        39, branch | taken | new_pc | new_gap | none, 8, 1, 3,
        43,
    ];
    let file = |flags| file_of([3, 0, 1, 0, 0, flags], vec![(0, payload([&codes, &[], &[], &[]]))]);
    let load = Record { kind: Kind::Load, pc: 6, size: 8, ..Record::default() };
    let again = Record { dependence: 3, ..Record::branch(5, true, 0b10) };
    let expected = [
        Record { gap: 3, dependence: 2, ..Record::branch(5, true, 0b1) },
        load,
        again,
        load,
        again,
        Record { part: Part::Further, ..Record::indirect(9, 7, 0) },
        Record { kind: Kind::Served, ..Record::default() },
    ];
    assert_eq!(read(file(128)).records, expected);
    assert_refused(file(0), None, "malformed");
}

#[test]
fn a_later_version_is_refused_by_name() {
    assert_refused(specified(4, 1, &[]), None, "version 4 is unknown; this release reads 1 to 3");
}

#[test]
fn missing_spare_and_unknown_marks_are_refused() {
    // One line event, which needs one mark.
    let with = |marks: &[u8], weight| {
        let trailer = words(&[marks.len() as u32, weight]);
        let payload = [&payload([&[7], &[2], &[], &[]]), marks, &trailer].concat();
        file_of([2, 0, 1, 0, 0, 16], vec![(0, payload)])
    };
    read(with(&[1], 78));
    for (marks, weight) in [(&[][..], 78), (&[1, 1], 78), (&[2], 78), (&[1], 0)] {
        assert_refused(with(marks, weight), None, "malformed");
    }
}

#[test]
fn a_readers_warnings_are_stored_and_known_before_the_first_record() {
    let folder = tempfile::tempdir().unwrap();
    // Long enough that making room for the notes moves several blocks.
    let lines = (0..700_000u64).map(|line| format!("0 {} R\n", line.pow(3) % 999_999_937));
    let text = format!("Trace of a run\n{}", lines.collect::<String>());
    let once = converted(&saved(text.into_bytes(), folder.path()), false, folder.path());
    assert!(std::fs::metadata(&once).unwrap().len() > 2 << 20);
    let mut twice = open(&converted(&once, false, folder.path()));
    assert_eq!(Vec::from_iter(twice.warnings().iter().map(|it| it.code)), ["title-skipped"]);
    assert_eq!(records(twice.as_mut()).len(), 700_000);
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
    fn marks_follow_every_store_as_its_values_would(
        stores in prop::collection::vec((0..7u32, 0..256u64, number(64)), 1..60),
        is_clocked: bool,
    ) {
        let aligned = |&(log, address, value): &(u32, u64, u64)| (1 << log, address >> log << log, value);
        let (folder, stores) = (tempfile::tempdir().unwrap(), Vec::from_iter(stores.iter().map(aligned)));
        let original = saved(stores_in_version_1(&stores, is_clocked), folder.path());
        let whole = converted(&original, true, folder.path());
        let redacted = converted(&whole, false, folder.path());
        let mut traces = [&original, &whole, &redacted].map(|path| open(path));
        prop_assert_eq!(traces[2].description().contents, Contents::Compressibility);
        let (mut memory, mut batch) = ([[0; 64]; 4], Vec::new());
        for (size, address, value) in stores {
            let bytes = &mut memory.as_flattened_mut()[address as usize..][..usize::from(size)];
            bytes.iter_mut().zip(value.to_le_bytes().repeat(8)).for_each(|(byte, new)| *byte = new);
            for trace in &mut traces {
                trace.fill(0, &mut batch).unwrap();
                let clock = if is_clocked { 1000 + address } else { 0 };
                prop_assert_eq!((batch.len(), batch[0].address, batch[0].clock), (1, address, clock));
                for (start, line) in (0..).step_by(64).zip(&memory) {
                    prop_assert_eq!(trace.compresses(start), Some(compressed_size(line).is_some()));
                }
            }
            prop_assert_eq!(batch[0].value, 0);
        }
    }

    #[test]
    fn any_payload_is_converted_or_refused(
        sections in prop::array::uniform4(prop::collection::vec(prop_oneof![4 => 0..90u8, 1 => 128..=255u8], 0..12)),
        (marks, weight, flags) in (0..6u32, 0..90u32, any::<u8>()),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let bytes = [payload(sections.each_ref().map(Vec::as_slice)), words(&[marks, weight])];
        let path = saved(file_of([3, 0, 1, 0, 0, flags & !32], vec![(0, bytes.concat())]), folder.path());
        let output = Output { file: tempfile::tempfile().unwrap(), name: String::new(), origin: None };
        let outcome = convert(&path, &Reading::default(), 1, Keep::default(), &output, &Progress::default());
        prop_assert!(matches!(outcome, Ok(_) | Err(Error::BadInput(_))));
    }

    #[test]
    fn no_changed_or_missing_byte_goes_unnoticed(at: prop::sample::Index, flip in 1..=255u8) {
        let mut bytes = native("A title\n3 4096\n0 0x2040 8256\n17 -64\n");
        prop_assert!(read_as(&bytes[..at.index(bytes.len())], Some("cipherline")).is_err());
        *at.get_mut(&mut bytes) ^= flip;
        prop_assert!(read_as(bytes, Some("cipherline")).is_err());
    }
}
