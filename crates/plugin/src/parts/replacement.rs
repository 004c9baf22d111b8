//! A replacement policy in Python.

use cipherline_base::{Archive, Result};
use cipherline_engine::{Replacement, Resident};
use pyo3::prelude::*;

use super::instance::{Instance, Method, require};

pub(super) struct Policy {
    object: Instance,
    credit: Method,
    victim: Option<Method>,
}

impl Policy {
    pub fn new(object: Instance) -> Result<Self> {
        let victim = object.optional("victim")?.map(|_| object.method("_victim")).transpose()?;
        Ok(Self { credit: object.method("credit")?, victim, object })
    }
}

impl Replacement for Policy {
    fn credit(&mut self, it: &Resident) -> u32 {
        self.object
            .call(&self.credit, |credit| credit.call1((it.line.0, it.level, it.hits))?.extract())
    }

    fn victim(&mut self, set: &[Resident]) -> usize {
        let Some(victim) = &self.victim else { return Resident::poorest_of(set) };
        let fields =
            |it: &Resident| (it.line.0, it.level, it.hits, it.is_dirty, it.credit, it.last_use);
        self.object.call(victim, |victim| {
            let at: usize = victim.call1((Vec::from_iter(set.iter().map(fields)),))?.extract()?;
            require(at < set.len(), || format!("{at} is no position in a set of {}", set.len()))?;
            Ok(at)
        })
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.object.checkpoint(archive);
    }
}
