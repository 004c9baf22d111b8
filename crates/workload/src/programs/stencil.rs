//! Heat diffusion in a cube: Jacobi sweeps of a seven-point stencil, with fixed faces.

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Result, Size, section};
use rand::RngExt;

use crate::runtime::{Array, Length, Program, Setup, Thread};

section! {
    /// The parameters of `stencil`.
    pub struct Parameters in "stencil" {
        /// Memory for the two grids, which are the largest cubes that fit.
        size: Size = "256MiB", "4KiB" ..= "16TiB";
        /// Sweeps.
        iterations: usize = "3", "1" ..= "1M";
    }
}

const OWN_WEIGHT: f64 = 0.4;
const NEIGHBOUR_WEIGHT: f64 = 0.1;

pub struct Stencil {
    iterations: usize,
    side: usize,
    grids: [Array<f64>; 2],
}

fn side(settings: &Settings) -> usize {
    let cells = Parameters::read(settings).size.0 as usize / 16;
    (1..).take_while(|side| side * side * side <= cells).count()
}

impl Program for Stencil {
    const NAME: &str = "stencil";
    const ABOUT: &str = "heat diffusion in a cube by a seven-point stencil";
    const PARAMETERS: &[&[Declaration]] = &[Parameters::DECLARATIONS];
    const LENGTH: Length = Length::Iterations("stencil.iterations", 2);

    fn footprint(settings: &Settings) -> Result<u64> {
        Ok(16 * side(settings).pow(3) as u64)
    }

    fn build(settings: &Settings, setup: &mut Setup) -> Result<Self> {
        let (side, mut random) = (side(settings), setup.random(0));
        let first = setup.array(side.pow(3), |_| random.random())?;
        let second = setup.array(side.pow(3), |cell| first.peek(cell))?;
        Ok(Self { iterations: Parameters::read(settings).iterations, side, grids: [first, second] })
    }

    async fn run(&self, cpu: &mut Thread) {
        let (side, plane, inner) = (self.side, self.side * self.side, self.side - 2);
        let rows = cpu.share(inner * inner);
        for sweep in 0..self.iterations {
            let (old, new) = (&self.grids[sweep % 2], &self.grids[1 - sweep % 2]);
            for row in rows.clone() {
                let start = (row / inner + 1) * plane + (row % inner + 1) * side + 1;
                cpu.compute(8); // the row's addresses, count, branch
                for cell in start..start + inner {
                    let own = *cpu.load(old, cell);
                    let around = *cpu.load(old, cell - 1)
                        + *cpu.load(old, cell + 1)
                        + *cpu.load(old, cell - side)
                        + *cpu.load(old, cell + side)
                        + *cpu.load(old, cell - plane)
                        + *cpu.load(old, cell + plane);
                    cpu.compute(8); // six adds, two multiplies
                    cpu.store(new, cell, OWN_WEIGHT * own + NEIGHBOUR_WEIGHT * around);
                    cpu.step(2).await; // count, branch
                }
                cpu.progress_in(sweep, self.iterations, row, &rows);
            }
            cpu.barrier().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;
    use crate::runtime::testing::{THREADS, build, finish};

    #[test]
    fn a_product_of_sines_decays_by_its_eigenvalue() {
        let angles = [1.0, 2.0, 3.0].map(|waves| waves * PI / 15.0);
        let wave = |cell: usize| -> f64 {
            (0..3).map(|axis| (angles[axis] * (cell >> (4 * axis) & 15) as f64).sin()).product()
        };
        let decay = 0.4 + 0.2 * angles.map(f64::cos).iter().sum::<f64>();
        for threads in THREADS {
            let (heat, runner) = build::<Stencil>("size=64KiB,iterations=5", threads);
            for grid in &heat.grids {
                (0..4096).for_each(|cell| grid.poke(cell, wave(cell)));
            }
            finish(runner);
            for (cell, value) in heat.grids[1].to_vec().into_iter().enumerate() {
                assert!((value - wave(cell) * decay.powi(5)).abs() < 1e-12);
            }
        }
    }
}
