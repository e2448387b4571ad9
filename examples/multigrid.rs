//! Solves the 3-D Poisson equation by multigrid, for a sine wave whose solution is known exactly.
//!
//! `cargo run --release --example multigrid`
//!
//! Most kernels of a V-cycle are on coarse grids and do almost nothing, so starting them is what
//! costs. In a batch, a GPU replays the whole cycle as a graph.

use kokkos::prelude::*;
use kokkos::{MdRangePolicy, Result};
use std::f64::consts::PI;
use std::time::Instant;

/// The intervals along each edge of the finest grid.
const N: usize = 64;
const CYCLES: usize = 20;

/// One grid over the unit cube, on which -∇²u = f, and u is zero on the walls.
struct Level {
    space: Space,
    /// The intervals along each edge.
    n: usize,
    u: View<f64, 3>,
    f: View<f64, 3>,
    residual: View<f64, 3>,
}

impl Level {
    fn new(space: &Space, n: usize) -> Result<Self> {
        Ok(Self {
            space: space.clone(),
            n,
            u: View::zeros(space, "u", [n + 1; 3])?,
            f: View::zeros(space, "f", [n + 1; 3])?,
            residual: View::zeros(space, "residual", [n + 1; 3])?,
        })
    }

    fn interior(&self) -> MdRangePolicy<Space, 3> {
        self.space.md_range([1..self.n, 1..self.n, 1..self.n])
    }

    /// Two sweeps of Gauss-Seidel. The points are coloured as a chessboard is, and those of one
    /// colour read only the others, so they can all be stored in place at once.
    fn smooth(&mut self) -> Result<()> {
        let n = self.n;
        let spacing_squared = 1.0 / (n * n) as f64;
        let u = &mut self.u;
        for colour in [0, 1, 0, 1] {
            let relax = kernel!(|i, j, pair| {
                let k = 1 + 2 * pair + (i + j + colour) % 2;
                if k < n {
                    let along_i = u[[i - 1, j, k]] + u[[i + 1, j, k]];
                    let along_j = u[[i, j - 1, k]] + u[[i, j + 1, k]];
                    let along_k = u[[i, j, k - 1]] + u[[i, j, k + 1]];
                    let source = spacing_squared * self.f[[i, j, k]];
                    u.store([i, j, k], (along_i + along_j + along_k + source) / 6.0);
                }
            });
            parallel_for("smooth", self.space.md_range([1..n, 1..n, 0..n / 2]), relax)?;
        }
        Ok(())
    }

    fn find_residual(&mut self) -> Result<()> {
        let scale = (self.n * self.n) as f64;
        let interior = self.interior();
        let u = &self.u;
        let misfit = kernel!(|i, j, k| {
            let along_i = u[[i - 1, j, k]] + u[[i + 1, j, k]];
            let along_j = u[[i, j - 1, k]] + u[[i, j + 1, k]];
            let along_k = u[[i, j, k - 1]] + u[[i, j, k + 1]];
            let laplacian = scale * (along_i + along_j + along_k - 6.0 * u[[i, j, k]]);
            self.residual[[i, j, k]] = self.f[[i, j, k]] + laplacian;
        });
        parallel_for("residual", interior, misfit)
    }

    /// Takes a weighted mean of the residual of the next `finer` grid as its right-hand side.
    fn restrict(&mut self, finer: &Self) -> Result<()> {
        const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];
        let interior = self.interior();
        let mean = kernel!(|i, j, k| {
            let mut sum = 0.0;
            for offset in 0..27 {
                let [a, b, c] = [offset / 9, offset / 3 % 3, offset % 3];
                let point = [2 * i + a - 1, 2 * j + b - 1, 2 * k + c - 1];
                sum += WEIGHTS[a] * WEIGHTS[b] * WEIGHTS[c] * finer.residual[point];
            }
            self.f[[i, j, k]] = sum;
        });
        parallel_for("restrict", interior, mean)
    }

    /// Adds the solution of the next `coarser` grid, interpolated from the points around each.
    fn correct(&mut self, coarser: &Self) -> Result<()> {
        let interior = self.interior();
        let add = kernel!(|i, j, k| {
            let mut sum = 0.0;
            for corner in 0..8 {
                let [a, b, c] = [corner / 4, corner / 2 % 2, corner % 2];
                sum += coarser.u[[(i + a) / 2, (j + b) / 2, (k + c) / 2]];
            }
            self.u[[i, j, k]] += sum / 8.0;
        });
        parallel_for("correct", interior, add)
    }
}

/// Improves the solution on `level`. The `coarser` grids go from fine to coarse.
fn v_cycle(level: &mut Level, coarser: &mut [Level]) -> Result<()> {
    level.smooth()?;
    let Some((next, rest)) = coarser.split_first_mut() else {
        return Ok(());
    };
    level.find_residual()?;
    next.restrict(level)?;
    fill(&next.space, &mut next.u, 0.0)?;
    v_cycle(next, rest)?;
    level.correct(next)?;
    level.smooth()
}

#[kokkos::function]
fn wave(point: [usize; 3]) -> f64 {
    let [x, y, z] = point.map(|index| (PI * index as f64 / N as f64).sin());
    x * y * z
}

fn main() -> Result<()> {
    let space = Space::auto()?;
    let mut finest = Level::new(&space, N)?;
    let mut coarser = Vec::new();
    for halvings in 1..N.ilog2() {
        coarser.push(Level::new(&space, N >> halvings)?);
    }

    // The wave is an eigenvector of the discrete operator, so with this source it is the solution.
    let eigenvalue = 12.0 * (N as f64 * (PI / (2 * N) as f64).sin()).powi(2);
    let interior = finest.interior();
    let source = kernel!(|i, j, k| finest.f[[i, j, k]] = eigenvalue * wave([i, j, k]));
    parallel_for("source", interior, source)?;

    let start = Instant::now();
    let _batch = space.batch();
    for _ in 0..CYCLES {
        v_cycle(&mut finest, &mut coarser)?;
    }
    let misfit = kernel!(|i, j, k| (finest.u[[i, j, k]] - wave([i, j, k])).abs());
    let error = parallel_reduce("error", finest.interior(), Max, misfit)?;

    println!(
        "on {}: after {CYCLES} cycles in {:.1?}, no point is off by more than {error:.1e}",
        space.name(),
        start.elapsed()
    );
    assert!(error < 1e-12, "the cycles have not converged");
    Ok(())
}
