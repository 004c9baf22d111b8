//! A program whose threads each have a file of their own.

use cipherline_base::{Result, Warning};

use super::Decoder;
use crate::Record;

/// A decoder for each thread.
pub struct ThreadFiles(pub Vec<Box<dyn Decoder>>);

impl Decoder for ThreadFiles {
    fn decode(&mut self, thread: usize, records: &mut Vec<Record>) -> Result<()> {
        self.0[thread].decode(0, records)
    }

    fn repeated_instructions(&self) -> u64 {
        self.0.iter().map(|thread| thread.repeated_instructions()).sum()
    }

    fn warnings(&self) -> Vec<Warning> {
        let unordered = (self.0.len() > 1).then(|| Warning {
            code: "threads-unordered",
            message: "the threads start together, and none waits for another".to_owned(),
        });
        let own = self.0.iter().enumerate().flat_map(|(number, thread)| {
            thread.warnings().into_iter().map(move |Warning { code, message }| Warning {
                code,
                message: format!("thread {number}: {message}"),
            })
        });
        unordered.into_iter().chain(own).collect()
    }
}
