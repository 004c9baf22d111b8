//! One attack for each threat that a scheme promises to stop.

use super::history::{Operation, request_for};
use super::{Bench, EXACT};
use crate::{Blueprint, LINE_BYTES, Line, Plaintext, Threat};

const OLD: Plaintext = [0x11; LINE_BYTES];
const NEW: Plaintext = [0x22; LINE_BYTES];

pub(super) fn promises_hold(blueprint: &Blueprint, history: &[Operation]) -> Result<(), String> {
    let prelude = &history[..history.len() / 8];
    for threat in
        Bench::for_history(blueprint, EXACT, &[])?.engine.scheme().profile().protects_against
    {
        if succeeds(threat, &mut Bench::for_history(blueprint, EXACT, prelude)?)? {
            return Err(format!("{} succeeded", threat.name()));
        }
    }
    Ok(())
}

fn succeeds(threat: Threat, bench: &mut Bench) -> Result<bool, String> {
    let (victim, other) = (request_for(Line(0)), request_for(Line(1)));
    let mut write = |request, bytes| {
        bench.apply(&Operation::Write(request, bytes))?;
        bench.apply(&Operation::Flush)?;
        Ok::<_, String>(bench.untrusted().clone())
    };
    write(other, OLD)?;
    let first = write(victim, NEW)?;
    let old = write(victim, OLD)?;
    let mut memory = write(victim, NEW)?;
    let mut stored = memory.read(victim.line);
    match threat {
        Threat::Snooping => return Ok(stored.line()[..16] == NEW[..16]),
        Threat::Repeats => return Ok(stored.line() == first.read(victim.line).line()),
        Threat::Spoofing => {
            // Two chips, so that parity cannot repair it.
            (stored[0], stored[9]) = (!stored[0], !stored[9]);
            memory.write(victim.line, stored);
        }
        Threat::Splicing => memory.write(victim.line, memory.read(other.line)),
        Threat::Replay => memory = old,
    }
    *bench.untrusted() = memory;
    Ok(bench.engine.read(victim, 0).is_ok_and(|plain| plain != Some(&NEW)))
}
