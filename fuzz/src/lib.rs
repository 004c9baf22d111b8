//! What every target demands: any bytes give sound records or an error for the user, and quickly.

use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use cipherline_base::{Error, Progress, Result};
use cipherline_workload::{Keep, Kind, Output, Plan, Reading, convert};
use tempfile::NamedTempFile;

/// A few compressed bytes may hold any number of records.
const MOST_ROUNDS: usize = 64;

/// An input's length chooses among these, so that what lies behind a refusal is reached too.
const SETTINGS: [&[(&str, &str)]; 3] = [
    &[],
    &[("clock", "dram"), ("address_base", "hex"), ("decimal_mark", "comma"), ("unsorted", "true")],
    &[("clock", "3Hz"), ("address_base", "decimal"), ("skip_unknown", "true")],
];

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

/// Declares a target that reads its bytes in each of the formats named.
#[macro_export]
macro_rules! target {
    ($($format:literal),+) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| { $($crate::read(bytes, Some($format));)+ });
    };
}

pub fn read(bytes: &[u8], format: Option<&str>) {
    read_path(saved(bytes), bytes.len(), format);
}

pub fn read_path(path: &str, length: usize, format: Option<&str>) {
    let given = SETTINGS[length % SETTINGS.len()].iter();
    let changes: Vec<_> = given.map(|&(key, text)| (format!("trace.{key}"), text.into())).collect();
    let reading = Reading::changed(format, &changes).unwrap();
    let outcome = Plan::parse_with(path, &reading).and_then(|plans| drain(&plans[0]));
    assert!(matches!(outcome, Ok(()) | Err(Error::BadInput(_))), "{outcome:?}");
}

/// Takes the values out of a native trace.
pub fn rewrite(bytes: &[u8]) {
    let output = Output { file: tempfile::tempfile().unwrap(), name: String::new(), origin: None };
    let reading = Reading::changed(Some("cipherline"), &[]).unwrap();
    let outcome =
        convert(saved(bytes), &reading, 0, Keep::default(), &output, &Progress::default());
    assert!(matches!(outcome, Ok(_) | Err(Error::BadInput(_))), "{outcome:?}");
}

fn saved(bytes: &[u8]) -> &'static str {
    FILE.as_file().write_all_at(bytes, 0).unwrap();
    FILE.as_file().set_len(bytes.len() as u64).unwrap();
    FILE.path().to_str().unwrap()
}

fn drain(plan: &Plan) -> Result<()> {
    let mut trace = plan.open(0, &Progress::default())?;
    let threads = trace.description().threads;
    let (mut running, mut waiting, mut records) = (u64::MAX >> (64 - threads), 0, Vec::new());
    for _ in 0..MOST_ROUNDS {
        let turns = running;
        for thread in (0..threads).filter(|thread| turns >> thread & 1 == 1) {
            trace.fill(thread, &mut records)?;
            assert!(records.iter().all(|it| it.address % 64 + u64::from(it.size) <= 64));
            assert!(records.iter().rev().skip(1).all(|it| it.kind != Kind::Barrier));
            let last = records.last().map(|record| record.kind);
            running &= !(u64::from(matches!(last, None | Some(Kind::Barrier))) << thread);
            waiting |= u64::from(last == Some(Kind::Barrier)) << thread;
        }
        let passing = trace.release(waiting, running != 0)?;
        (running, waiting) = (running | passing, waiting & !passing);
    }
    drop(trace.warnings());
    Ok(())
}
