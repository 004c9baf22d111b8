//! Whose keys each line is under. Hardware has this in its page ownership table.
//!
//! A hypervisor would zero a page under its new owner's keys. Here a line that nobody has written
//! holds zeros under the host's keys, which costs no traffic and gives nothing away.

use cipherline_base::{WordMap, prefetch, saved};
use rustc_hash::FxHashMap;

use crate::{AddressSpace, Line, Request, Soon};

pub(super) const HOST: AddressSpace = AddressSpace(u8::MAX);

#[derive(Default)]
pub(super) struct Owners {
    /// For each run of 64 lines, its first writer and the lines that were written.
    pages: Vec<(AddressSpace, u64)>,
    positions: WordMap,
    /// Lines that another machine has written since.
    exceptions: FxHashMap<Line, AddressSpace>,
}

saved!(Owners { pages, positions, exceptions });

impl Owners {
    #[inline]
    pub fn note_write(&mut self, Request { line, space, .. }: Request) {
        let position = self.positions.number(line.0 / 64) as usize;
        if position == self.pages.len() {
            self.pages.push((space, 0));
        }
        let (first, written) = &mut self.pages[position];
        *written |= 1 << (line.0 % 64);
        if *first != space || self.exceptions.contains_key(&line) {
            self.exceptions.insert(line, space);
        }
    }

    /// The last writer of `line`.
    #[inline]
    pub fn of(&self, line: Line) -> AddressSpace {
        match self.page_of(line) {
            Some(&(first, written)) if written >> (line.0 % 64) & 1 == 1 => {
                *self.exceptions.get(&line).unwrap_or(&first)
            }
            _ => HOST,
        }
    }

    #[inline]
    pub fn foresee(&self, line: Line, soon: Soon) {
        match soon {
            Soon::Later => self.positions.foresee(line.0 / 64),
            Soon::Next => self.page_of(line).into_iter().for_each(prefetch),
        }
    }

    #[inline]
    fn page_of(&self, line: Line) -> Option<&(AddressSpace, u64)> {
        self.positions.get(line.0 / 64).map(|position| &self.pages[position as usize])
    }

    /// The keys that a read may use: its own, whoever wrote the line.
    #[inline]
    pub fn keys_for(&self, request: Request) -> AddressSpace {
        if self.of(request.line) == HOST { HOST } else { request.space }
    }
}
