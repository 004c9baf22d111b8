//! Files that no format reads, but that can be called by their name.

use crate::trace::Input;

/// Asked only once no format fits, since a binary trace may start with the shorter ones.
const PACKINGS: &[(&[u8], &str)] = &[
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"\x02\x21\x4c\x18", "lz4"),
    (b"\xff\x06\0\0sNaP", "snappy"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"LZIP\x01", "lzip"),
    (b"\x89LZO", "lzop"),
    (b"\x5d\0\0", "lzma"),
    (b"\x1f\x9d", "compress (.Z)"),
    (b"\x78\x01", "zlib"),
    (b"\x78\x9c", "zlib"),
    (b"\x78\xda", "zlib"),
];

/// What the file is, and what to do with it.
pub fn describe(input: &Input) -> Option<String> {
    let head = input.head();
    if let Some((_, name)) = PACKINGS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Some(format!("compressed with {name}; unpack it first"));
    }
    let what = match head {
        [25, 0, 0, 0, 0..64, 0, 0, 0, 22 | 28, 0, ..] => {
            "a 32-bit drmemtrace; only 64-bit ones are read"
        }
        [_, _, _, 0, 0, 0, 5..32, 0xc4, ..] | [2..5, 0, 0, 0, 0, 0, _, 0xc0, ..] => {
            "a raw drmemtrace file; convert its folder with DynamoRIO's drraw2trace"
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "a workbook; save its sheet as CSV",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "a Parquet table; save it as CSV",
        _ if input.first_lines().take(9).any(is_zsims) => {
            "a zsim trace (thread, core, instructions, type, address, size), which is not read, \
             since it does not say whether caches have filtered it; rewrite each thread as \
             ramulator-raw, or as usimm if they have"
        }
        _ => return None,
    };
    Some(what.to_owned())
}

fn is_zsims(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let is_number = |field: &&str| field.parse::<u64>().is_ok();
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [thread, core, _, "L" | "S" | "P" | "I", _, size] => {
            [thread, core, size].iter().all(is_number)
        }
        _ => false,
    }
}
