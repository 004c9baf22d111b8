//! A latency probe: follows pointers round a random cycle through every line.

use std::sync::Arc;

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Result, Size, section};

use crate::runtime::{Input, Length, Program, Setup, Table, Thread, Traced, below};

section! {
    /// The parameters of `chase`.
    pub struct Parameters in "chase" {
        /// Memory that the cycle covers.
        size: Size = "256MiB", "4KiB" ..= "16TiB";
        /// Pointers followed, by all threads together.
        steps: usize = "2M", "1" ..= "1T";
    }
}

const LINE: u64 = 64;

pub struct Chase {
    steps: usize,
    lines: Table,
    next: Input<u64>,
}

impl Program for Chase {
    const NAME: &str = "chase";
    const ABOUT: &str = "latency probe: a chain of dependent loads round a random cycle of lines";
    const PARAMETERS: &[&[Declaration]] = &[Parameters::DECLARATIONS];
    const LENGTH: Length = Length::RandomProcess("chase.steps");

    fn footprint(settings: &Settings) -> Result<u64> {
        Ok(Parameters::read(settings).size.0 / LINE * LINE)
    }

    fn build(settings: &Settings, setup: &mut Setup) -> Result<Self> {
        let Parameters { size, steps } = settings.section();
        let mut lines = setup.table((size.0 / LINE) as usize, LINE);
        let shared = setup.shared((Self::NAME, size), |setup| {
            let mut next = setup.vector(lines.len(), |line| lines.pointer(line))?;
            let mut random = setup.random(0);
            // Sattolo's shuffle, which gives a single cycle.
            setup.each(lines.len(), |line| next.swap(line, below(&mut random, line)))?;
            Ok(Arc::new(next))
        })?;
        let next = setup.input_field(&mut lines, &shared);
        Ok(Self { steps, lines, next })
    }

    async fn run(&self, cpu: &mut Thread) {
        let mut line = Traced::new(cpu.share(self.lines.len()).start);
        let steps = cpu.share(self.steps).len();
        for step in 0..steps {
            line = self.lines.follow(cpu.load(&self.next, line));
            cpu.progress(step, steps);
            cpu.step(2).await; // count, branch
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::Kind;
    use crate::runtime::testing::{THREADS, build, finish};

    #[test]
    fn each_thread_visits_every_line_once_in_one_dependent_chain() {
        for threads in THREADS {
            let parameters = format!("size=128KiB,steps={}", 2048 * threads);
            for mut loads in finish(build::<Chase>(&parameters, threads).1) {
                loads.retain(|record| record.kind == Kind::Load);
                let lines: HashSet<_> = loads.iter().map(|load| load.address / 64).collect();
                assert_eq!((lines.len(), loads.len()), (2048, 2048));
                assert_eq!((loads[0].dependence, loads[0].address), (0, loads[2047].value));
                for pair in loads.windows(2) {
                    assert_eq!((pair[1].dependence, pair[1].address), (1, pair[0].value));
                }
            }
        }
    }
}
