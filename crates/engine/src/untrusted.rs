//! Untrusted memory in an exact run: all that the adversary can see and change.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{BootImage, Bytes, Line};

/// Stored lines of data and metadata with their sidebands. A clone is a snapshot.
#[derive(Clone)]
pub struct UntrustedMemory {
    written: FxHashMap<Line, Bytes>,
    boot: Rc<dyn BootImage>,
}

impl UntrustedMemory {
    pub(crate) fn new(boot: Box<dyn BootImage>) -> Self {
        Self { written: FxHashMap::default(), boot: boot.into() }
    }

    /// What `line` holds.
    pub fn read(&self, line: Line) -> Bytes {
        self.written.get(&line).copied().unwrap_or_else(|| self.boot.line(line))
    }

    /// Replaces what `line` holds.
    pub fn write(&mut self, line: Line, bytes: Bytes) {
        self.written.insert(line, bytes);
    }
}
