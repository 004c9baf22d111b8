//! Dense matrix multiplication, `C += A B`, with a 4 by 4 tile of `C` held in registers.
//!
//! `B` is square. `A` and `C` are as tall as the footprint allows, as in a layer of a neural net.

use std::sync::Arc;

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Result, Size, bad_input, section};
use rand::RngExt;

use crate::runtime::{Array, Input, Length, Program, Setup, Thread};

section! {
    /// The parameters of `gemm`.
    pub struct Parameters in "gemm" {
        /// Memory for the three matrices.
        size: Size = "128MiB", "4KiB" ..= "16TiB";
        /// Columns of each matrix, a multiple of 4.
        width: usize = "64", "4" ..= "65536";
        /// Products added to the result.
        iterations: usize = "1", "1" ..= "1M";
    }
}

const TILE: usize = 4;

pub struct Gemm {
    iterations: usize,
    width: usize,
    a: Input<f64>,
    b: Input<f64>,
    c: Array<f64>,
}

/// The rows and the columns of `A` and `C`.
fn shape(settings: &Settings) -> Result<(usize, usize)> {
    let Parameters { size, width, .. } = settings.section();
    if !width.is_multiple_of(TILE) {
        return Err(bad_input!("width: must be a multiple of {TILE}, got {width}"));
    }
    match (size.0 as usize / 8 / width).saturating_sub(width) / (2 * TILE) {
        0 => {
            let least = Size((8 * width * (width + 2 * TILE)) as u64);
            Err(bad_input!("size: a width of {width} needs at least {least}, got {size}"))
        }
        tiles => Ok((tiles * TILE, width)),
    }
}

impl Program for Gemm {
    const NAME: &str = "gemm";
    const ABOUT: &str = "dense matrix multiplication in register tiles";
    const PARAMETERS: &[&[Declaration]] = &[Parameters::DECLARATIONS];
    const LENGTH: Length = Length::Iterations("gemm.iterations", 1);

    fn footprint(settings: &Settings) -> Result<u64> {
        shape(settings).map(|(rows, width)| (8 * width * (2 * rows + width)) as u64)
    }

    fn build(settings: &Settings, setup: &mut Setup) -> Result<Self> {
        let (rows, width) = shape(settings)?;
        let factors = setup.shared((Self::NAME, rows, width), |setup| {
            let mut random = setup.random(0);
            let mut matrix = |rows| setup.vector(rows * width, |_| random.random()).map(Arc::new);
            Ok((matrix(rows)?, matrix(width)?))
        })?;
        Ok(Self {
            iterations: Parameters::read(settings).iterations,
            width,
            a: setup.input(&factors.0),
            b: setup.input(&factors.1),
            c: setup.array(rows * width, |_| 0.0)?,
        })
    }

    async fn run(&self, cpu: &mut Thread) {
        let tiles = cpu.share(self.c.len() / (TILE * TILE));
        let across = self.width / TILE;
        for iteration in 0..self.iterations {
            for tile in tiles.clone() {
                self.multiply_tile(cpu, tile / across * TILE, tile % across * TILE).await;
                cpu.progress_in(iteration, self.iterations, tile, &tiles);
            }
            cpu.barrier().await;
        }
    }
}

impl Gemm {
    async fn multiply_tile(&self, cpu: &mut Thread, row: usize, column: usize) {
        let width = self.width;
        let mut sums = [[0.0; TILE]; TILE];
        cpu.compute(22); // clear 16 sums, four addresses, count, branch
        for inner in 0..width {
            let (in_a, in_b) = (row * width + inner, inner * width + column);
            // Written out, so that each load has its own pc as in an unrolled kernel.
            let a = [
                *cpu.load(&self.a, in_a),
                *cpu.load(&self.a, in_a + width),
                *cpu.load(&self.a, in_a + 2 * width),
                *cpu.load(&self.a, in_a + 3 * width),
            ];
            let b = [
                *cpu.load(&self.b, in_b),
                *cpu.load(&self.b, in_b + 1),
                *cpu.load(&self.b, in_b + 2),
                *cpu.load(&self.b, in_b + 3),
            ];
            for (sums, a) in sums.iter_mut().zip(a) {
                sums.iter_mut().zip(b).for_each(|(sum, b)| *sum += a * b);
            }
            cpu.step(19).await; // 16 multiply-adds, address, count, branch
        }
        for (at, sum) in sums.into_iter().flatten().enumerate() {
            let in_c = (row + at / TILE) * width + column + at % TILE;
            let old = *cpu.load(&self.c, in_c);
            cpu.compute(1);
            cpu.store(&self.c, in_c, old + sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::testing::{THREADS, run};

    #[test]
    fn each_entry_is_the_dot_product_of_its_row_and_column() {
        for threads in THREADS {
            let product = run::<Gemm>("size=32KiB,width=20,iterations=2", threads);
            for (at, entry) in product.c.to_vec().into_iter().enumerate() {
                let term = |k| product.a.peek(at / 20 * 20 + k) * product.b.peek(k * 20 + at % 20);
                assert!((entry - 2.0 * (0..20).map(term).sum::<f64>()).abs() < 1e-12);
            }
        }
    }
}
