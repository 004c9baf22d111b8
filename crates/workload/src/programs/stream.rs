//! A bandwidth probe, after STREAM's triad: `a[i] = b[i] + q * c[i]`.

use std::sync::Arc;

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Result, Size, section};
use rand::RngExt;

use crate::runtime::{Array, Input, Length, Program, Setup, Thread};

section! {
    /// The parameters of `stream`.
    pub struct Parameters in "stream" {
        /// Size of the three arrays together.
        size: Size = "96MiB", "4KiB" ..= "16TiB";
        /// Passes over the arrays.
        iterations: usize = "1", "1" ..= "1M";
    }
}

const FACTOR: f64 = 3.0;
const BYTES_PER_INDEX: u64 = 3 * 8;

pub struct Stream {
    iterations: usize,
    a: Array<f64>,
    b: Input<f64>,
    c: Input<f64>,
}

impl Program for Stream {
    const NAME: &str = "stream";
    const ABOUT: &str = "bandwidth probe: reads two arrays in order and writes a third";
    const PARAMETERS: &[&[Declaration]] = &[Parameters::DECLARATIONS];
    const LENGTH: Length = Length::Iterations("stream.iterations", 1);

    fn footprint(settings: &Settings) -> Result<u64> {
        Ok(Parameters::read(settings).size.0 / BYTES_PER_INDEX * BYTES_PER_INDEX)
    }

    fn build(settings: &Settings, setup: &mut Setup) -> Result<Self> {
        let Parameters { size, iterations } = settings.section();
        let len = (size.0 / BYTES_PER_INDEX) as usize;
        let a = setup.array(len, |_| 0.0)?;
        let sources = setup.shared((Self::NAME, len), |setup| {
            let mut random = setup.random(0);
            let mut source = || setup.vector(len, |_| random.random()).map(Arc::new);
            Ok((source()?, source()?))
        })?;
        Ok(Self { iterations, a, b: setup.input(&sources.0), c: setup.input(&sources.1) })
    }

    async fn run(&self, cpu: &mut Thread) {
        let block = cpu.share(self.a.len());
        for iteration in 0..self.iterations {
            for index in block.clone() {
                let b = cpu.load(&self.b, index);
                let c = cpu.load(&self.c, index);
                cpu.compute(2);
                cpu.store(&self.a, index, *b + FACTOR * *c);
                cpu.progress_in(iteration, self.iterations, index, &block);
                cpu.step(2).await; // count, branch
            }
            cpu.barrier().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Record;
    use crate::runtime::testing::{THREADS, build, finish};

    #[test]
    fn every_element_gets_its_triad_in_seven_instructions() {
        for threads in THREADS {
            let (stream, runner) = build::<Stream>("size=48KiB,iterations=2", threads);
            let instructions: u64 = finish(runner).iter().flatten().map(Record::instructions).sum();
            assert_eq!(instructions, 2 * 2048 * 7);
            let inputs = stream.b.to_vec().into_iter().zip(stream.c.to_vec());
            assert_eq!(stream.a.to_vec(), Vec::from_iter(inputs.map(|(b, c)| b + 3.0 * c)));
        }
    }
}
