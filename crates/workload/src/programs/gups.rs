//! A probe of random updates, after HPC Challenge's RandomAccess: `table[random] ^= random`.

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Result, Size, section};
use rand::Rng;

use crate::runtime::{Array, Length, Program, Random, Setup, Thread};

section! {
    /// The parameters of `gups`.
    pub struct Parameters in "gups" {
        /// Size of the table.
        size: Size = "256MiB", "4KiB" ..= "16TiB";
        /// Updates, by all threads together.
        updates: usize = "2M", "1" ..= "1T";
    }
}

/// Updates for which the host's cache is warmed at once.
const AHEAD: usize = 256;

pub struct Gups {
    updates: usize,
    table: Array<u64>,
    randoms: Vec<Random>,
}

impl Program for Gups {
    const NAME: &str = "gups";
    const ABOUT: &str = "random-access probe: independent read-modify-writes all over a table";
    const PARAMETERS: &[&[Declaration]] = &[Parameters::DECLARATIONS];
    const LENGTH: Length = Length::RandomProcess("gups.updates");

    fn footprint(settings: &Settings) -> Result<u64> {
        Ok(Parameters::read(settings).size.0 / 8 * 8)
    }

    fn build(settings: &Settings, setup: &mut Setup) -> Result<Self> {
        let Parameters { size, updates } = settings.section();
        let table = setup.array((size.0 / 8) as usize, |index| index as u64)?;
        Ok(Self { updates, table, randoms: setup.thread_randoms() })
    }

    async fn run(&self, cpu: &mut Thread) {
        let mut random = self.randoms[cpu.id].clone();
        let updates = cpu.share(self.updates).len();
        let index_of = |bits| ((u128::from(bits) * self.table.len() as u128) >> 64) as usize;
        for update in 0..updates {
            if update.is_multiple_of(AHEAD) {
                let mut ahead = random.clone();
                self.table.warm((0..AHEAD).map(|_| index_of(ahead.next_u64())));
            }
            let bits = random.next_u64();
            let index = index_of(bits);
            cpu.progress(update, updates);
            cpu.step(7).await; // four for a shift register's next value, index, count, branch
            let old = cpu.load(&self.table, index);
            cpu.compute(1);
            cpu.store(&self.table, index, *old ^ bits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::testing::{THREADS, run};

    #[test]
    fn applying_the_updates_again_restores_the_table() {
        for threads in THREADS {
            let gups = run::<Gups>("size=32KiB,updates=19200", threads);
            let (mut table, initial) = (gups.table.to_vec(), Vec::from_iter(0..4096));
            assert_ne!(table, initial);
            for mut random in gups.randoms.clone() {
                for bits in (0..19200 / threads).map(|_| random.next_u64()) {
                    table[(bits >> 52) as usize] ^= bits;
                }
            }
            assert_eq!(table, initial);
        }
    }
}
