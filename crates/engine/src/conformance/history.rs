//! Seeded requests that reach a scheme's corners.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

use crate::{AddressSpace, Blueprint, Bytes, LINE_BYTES, Line, Request};

/// Whole pages, whatever the size of a line.
const RUN_LINES: u64 = 2 * 4096 / LINE_BYTES as u64;

#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    Read(Request),
    Write(Request, Bytes),
    PrefetchNodes(Request),
    Flush,
    Check,
}

/// A request for `line`. Runs of pages alternate between two address spaces, whose virtual
/// addresses coincide.
pub(super) fn request_for(line: Line) -> Request {
    let (run, offset) = (line.0 / RUN_LINES, line.0 % RUN_LINES);
    let mut request = Request::new(line).owned_by(AddressSpace((run % 2) as u8));
    request.virtual_line = (1 << 36) + run / 2 * RUN_LINES + offset;
    request
}

pub(super) fn history(blueprint: &Blueprint, requests: usize) -> Vec<Operation> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(blueprint.seed);
    let lines = blueprint.lines;
    let hot = [random.random_range(0..lines), lines - 1];
    let operation = |_| {
        // Hot lines overflow their counters, neighbours share nodes, and the rest evict them.
        let line = match random.random_range(0..10) {
            choice @ 0..2 => hot[choice],
            2..6 => (hot[0] ^ random.random_range(0..256)).min(lines - 1),
            _ => random.random_range(0..lines),
        };
        let request = request_for(Line(line));
        match random.random_range(0..1000) {
            0..2 => Operation::Flush,
            2 => Operation::Check,
            3..20 => Operation::PrefetchNodes(request),
            20..450 => Operation::Read(request),
            450..650 => Operation::Write(
                request,
                Bytes::new(&vec![random.random_range(0..4); blueprint.line_bytes]),
            ),
            _ => {
                let mut bytes = Bytes::ZERO;
                random.fill_bytes(&mut bytes[..blueprint.line_bytes]);
                Operation::Write(request, bytes)
            }
        }
    };
    (0..requests).map(operation).chain([Operation::Check]).collect()
}
