//! Whose keys each line is under. Hardware has this in its page ownership table.
//!
//! A hypervisor would zero a page under its new owner's keys. Here a line that nobody has written
//! holds zeros under the host's keys, which costs no traffic and gives nothing away.

use cipherline_base::saved;
use rustc_hash::FxHashMap;

use crate::{AddressSpace, Line, Request};

pub(super) const HOST: AddressSpace = AddressSpace(u8::MAX);

#[derive(Default)]
pub(super) struct Owners {
    /// For each run of 64 lines, its first writer and the lines that were written.
    pages: FxHashMap<u64, (AddressSpace, u64)>,
    /// Lines that another machine has written since.
    exceptions: FxHashMap<Line, AddressSpace>,
}

saved!(Owners { pages, exceptions });

impl Owners {
    #[inline]
    pub fn note_write(&mut self, Request { line, space, .. }: Request) {
        let (first, written) = self.pages.entry(line.0 / 64).or_insert((space, 0));
        *written |= 1 << (line.0 % 64);
        if *first != space || self.exceptions.contains_key(&line) {
            self.exceptions.insert(line, space);
        }
    }

    /// The last writer of `line`.
    #[inline]
    pub fn of(&self, line: Line) -> AddressSpace {
        match self.pages.get(&(line.0 / 64)) {
            Some(&(first, written)) if written >> (line.0 % 64) & 1 == 1 => {
                *self.exceptions.get(&line).unwrap_or(&first)
            }
            _ => HOST,
        }
    }

    /// The keys that a read may use: its own, whoever wrote the line.
    #[inline]
    pub fn keys_for(&self, request: Request) -> AddressSpace {
        if self.of(request.line) == HOST { HOST } else { request.space }
    }
}
