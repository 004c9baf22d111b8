//! The checks that every scheme must pass. They see a scheme only from outside.

mod bench;
mod guarantees;
mod history;
mod timing;

use std::collections::HashMap;

pub use self::bench::Bench;
use self::history::{Operation, history};
use crate::{Blueprint, Bytes, Line, Mode, Threat};

/// Which rule a scheme broke, and how.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{rule}: {detail}")]
pub struct Violation {
    /// The rule's name.
    pub rule: &'static str,
    /// What was seen.
    pub detail: String,
}

type Check = fn(&Blueprint, &[Operation]) -> Result<(), String>;

const RULES: [(&str, Check); 5] = [
    ("reads return what was written", reads_return_what_was_written),
    ("all four modes agree", modes_agree),
    ("no pad is reused", pads_are_never_reused),
    ("outputs wait for their inputs", timing::outputs_wait_for_their_inputs),
    ("promised attacks are stopped", guarantees::promises_hold),
];

/// Runs a scheme through so many seeded `requests` under every rule.
///
/// A few thousand requests on a few thousand lines, with a small metadata cache, reach evictions
/// and overflows.
pub fn check(blueprint: &Blueprint, requests: usize) -> Result<(), Violation> {
    let history = history(blueprint, requests);
    RULES.iter().try_for_each(|&(rule, check)| {
        check(blueprint, &history).map_err(|detail| Violation { rule, detail })
    })
}

const EXACT: Mode = Mode { timed: false, exact: true };

fn reads_return_what_was_written(
    blueprint: &Blueprint,
    history: &[Operation],
) -> Result<(), String> {
    let mut bench = Bench::for_history(blueprint, EXACT, &[])?;
    let mut plain = HashMap::new();
    for (number, operation) in history.iter().enumerate() {
        let read = bench.apply(operation)?;
        match operation {
            Operation::Write(request, bytes) => drop(plain.insert(request.line, *bytes)),
            Operation::Read(request)
                if read != Some(plain.get(&request.line).copied().unwrap_or([0; _])) =>
            {
                return Err(format!(
                    "request {number} read other bytes from {}",
                    request.line.address()
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn modes_agree(blueprint: &Blueprint, history: &[Operation]) -> Result<(), String> {
    let observe = |timed, exact| {
        let mut bench = Bench::for_history(blueprint, Mode { timed, exact }, history)?;
        let reads =
            history.iter().filter(|operation| matches!(operation, Operation::Read(_))).count();
        let released = bench.finish().len();
        let (issued, served) = (bench.engine.traffic().total(), bench.served());
        if timed && (released != reads || issued != served || !bench.engine.is_idle()) {
            return Err(format!(
                "{released} of {reads} reads and {served} of {issued} transfers finished"
            ));
        }
        let log = bench.engine.cx.log.take().unwrap_or_default();
        let transfers: Vec<_> =
            log.transfers.iter().map(|moved| (moved.line, moved.traffic, moved.is_write)).collect();
        Ok((transfers, log.counters, bench.engine.scheme().stats()))
    };
    let reference = observe(false, true)?;
    for (timed, exact) in [(true, true), (true, false), (false, false)] {
        let other = observe(timed, exact)?;
        let differences = [
            ("traffic", other.0 != reference.0),
            ("counters", other.1 != reference.1),
            ("statistics", other.2 != reference.2),
        ];
        if let Some((what, _)) = differences.iter().find(|difference| difference.1) {
            return Err(format!(
                "{:?} and {EXACT:?} differ in their {what}",
                Mode { timed, exact }
            ));
        }
    }
    Ok(())
}

/// A pad shows as ciphertext XOR plaintext. Under a sound cipher that never repeats unless the
/// plaintext does.
fn pads_are_never_reused(blueprint: &Blueprint, history: &[Operation]) -> Result<(), String> {
    let mut bench = Bench::for_history(blueprint, EXACT, &[])?;
    if !bench.engine.scheme().profile().protects_against.contains(&Threat::Snooping) {
        return Ok(());
    }
    let mut plain: HashMap<Line, Bytes> = HashMap::new();
    let mut plaintext_under = HashMap::new();
    for operation in history {
        let mut stored = Vec::new();
        if let Operation::Write(request, bytes) = operation {
            let before = plain.insert(request.line, Bytes::new(bytes)).unwrap_or(Bytes::ZERO);
            stored.push((request.line, bench.untrusted().read(request.line), before));
        }
        bench.apply(operation)?;
        for moved in bench
            .take_transfers()
            .into_iter()
            .filter(|moved| moved.is_write && moved.line.0 < blueprint.lines)
        {
            stored.extend(moved.bytes.map(|bytes| {
                (moved.line, bytes, plain.get(&moved.line).copied().unwrap_or(Bytes::ZERO))
            }));
        }
        for (line, ciphertext, mut plaintext) in stored {
            for (pad, word) in
                ciphertext.xor(&plaintext).blocks_mut().iter().zip(plaintext.blocks_mut())
            {
                if plaintext_under.insert(*pad, *word).is_some_and(|other| other != *word) {
                    return Err(format!("a pad of {} encrypted two plaintexts", line.address()));
                }
            }
        }
    }
    Ok(())
}
