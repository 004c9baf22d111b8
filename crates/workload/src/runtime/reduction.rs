//! Combines a value from every thread through shared memory, as OpenMP's `reduction` does.

use cipherline_base::Result;

use super::memory::Scalar;
use super::{Array, Setup, Thread};

const MOST_THREADS: usize = 64;

/// A slot for each thread, on a line of its own.
pub struct Reduction<T>(Array<T>);

impl<T: Scalar + Default> Reduction<T> {
    pub const BYTES: u64 = MOST_THREADS as u64 * 64;

    pub fn new(setup: &mut Setup) -> Result<Self> {
        let mut slots = setup.table(MOST_THREADS, 64);
        Ok(Self(setup.field(&mut slots, |_| T::default())?))
    }

    /// Waits for all threads, and gives each the same combination of their values.
    pub async fn combine(&self, cpu: &mut Thread, mine: T, join: impl Fn(T, T) -> T) -> T {
        cpu.store(&self.0, cpu.id, mine);
        cpu.barrier().await;
        let mut all = *cpu.load(&self.0, 0);
        for thread in 1..cpu.threads {
            all = join(all, *cpu.load(&self.0, thread));
            cpu.compute(3); // join, count, branch
        }
        // No slot may be written again until every thread has read it.
        cpu.barrier().await;
        all
    }

    /// What each thread gave last.
    #[cfg(test)]
    pub fn latest(&self) -> Vec<T> {
        self.0.to_vec()
    }
}
