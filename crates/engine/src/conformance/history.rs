//! Seeded requests that reach a scheme's corners.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

use crate::{AddressSpace, Blueprint, LINE_BYTES, Line, Plaintext, Request};

const PAGE_LINES: u64 = 4096 / LINE_BYTES as u64;

#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    Read(Request),
    Write(Request, Plaintext),
    Flush,
}

/// A request for `line`. Pages alternate between two address spaces.
pub(super) fn request_for(line: Line) -> Request {
    Request::new(line).owned_by(AddressSpace((line.0 / PAGE_LINES % 2) as u8))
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
            2..450 => Operation::Read(request),
            450..650 => Operation::Write(request, [random.random_range(0..4); LINE_BYTES]),
            _ => {
                let mut bytes = [0; LINE_BYTES];
                random.fill_bytes(&mut bytes);
                Operation::Write(request, bytes)
            }
        }
    };
    (0..requests).map(operation).collect()
}
