//! Runs a program to its end for its tests, and checks what every program must keep to.

use std::rc::Rc;

use cipherline_base::Progress;

use super::runner::Runner;
use super::{Invocation, Program, below};
use crate::programs::PROGRAMS;
use crate::{BATCH, Kind, Record, Workload};

/// The thread counts with which answers are checked.
pub const THREADS: [usize; 3] = [1, 3, 64];

/// Builds a program without running it.
pub fn build<P: Program>(parameters: &str, threads: usize) -> (Rc<P>, Runner) {
    let entry = PROGRAMS.iter().find(|entry| entry.name == P::NAME).unwrap();
    let invocation = Invocation::parse(entry, &format!("{parameters},threads={threads}")).unwrap();
    invocation.build::<P>(7, &Progress::default()).unwrap()
}

/// Runs a program, and gives it back with its answer.
pub fn run<P: Program>(parameters: &str, threads: usize) -> Rc<P> {
    let (program, runner) = build::<P>(parameters, threads);
    finish(runner);
    program
}

/// Runs the threads in a random interleaving and gives their records. Replays these on a copy of
/// the initial memory, which must explain every loaded value and the final contents.
pub fn finish(mut runner: Runner) -> Vec<Vec<Record>> {
    const FIRST: u64 = super::memory::FIRST_ADDRESS;
    let (threads, footprint) = (runner.description().threads, runner.description().footprint);
    let padding = runner.memory.allocated.checked_sub(footprint.unwrap().0);
    assert!(padding.is_some_and(|bytes| bytes < 1024), "the footprint is off by {padding:?}");
    let contents = |runner: &Runner| {
        let mut bytes = vec![0; runner.memory.allocated as usize];
        runner.contents(FIRST, &mut bytes);
        bytes
    };
    let mut image = contents(&runner);
    let mut random = rand::SeedableRng::seed_from_u64(1);
    let (mut streams, mut batch) = (vec![Vec::new(); threads], Vec::new());
    let (mut running, mut waiting) = (Vec::from_iter(0..threads), Vec::new());
    while !running.is_empty() {
        let slot = below(&mut random, running.len());
        runner.fill(running[slot], &mut batch).unwrap();
        assert!(batch.len() <= 4 * BATCH, "a batch of {}", batch.len());
        for record in batch.iter().filter(|record| record.size > 0) {
            let size = usize::from(record.size);
            assert_eq!(record.address % size as u64, 0);
            let held = &mut image[(record.address - FIRST) as usize..][..size];
            match record.kind {
                Kind::Store => held.copy_from_slice(&record.value.to_le_bytes()[..size]),
                _ => assert_eq!(held, &record.value.to_le_bytes()[..size]),
            }
        }
        streams[running[slot]].extend(&batch);
        match batch.last() {
            None => drop(running.swap_remove(slot)),
            Some(last) if last.kind == Kind::Barrier => waiting.push(running.swap_remove(slot)),
            Some(_) => {}
        }
        if running.is_empty() && !waiting.is_empty() {
            assert_eq!(waiting.len(), threads, "a thread missed a barrier");
            std::mem::swap(&mut running, &mut waiting);
        }
    }
    assert!(image == contents(&runner), "memory changed without a store");
    assert_eq!(runner.fraction_done(), Some(1.0));
    streams
}
