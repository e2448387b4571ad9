//! The 2-D Euler equations: an implosion between reflecting walls.

use crate::hydro::{NG, State, fluxes};
use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;

/// Liska and Wendroff's implosion.
#[kokkos::function]
fn implode<T: Real>(j: usize, i: usize, n: usize, gamma: T) -> State<T> {
    let (rho, p) = if i + j < n / 2 + 2 * NG {
        (0.125, 0.14)
    } else {
        (1.0, 1.0)
    };
    State([T::lit(rho), T::ZERO, T::ZERO, T::lit(p) / (gamma - T::ONE)])
}

struct Solver<T: Real> {
    space: Space,
    /// The cells along an edge, without the ghost cells.
    n: usize,
    gamma: T,
    cfl: T,
    /// The conserved variables.
    u: View<State<T>, 2>,
    /// Where a step writes the next `u`.
    u2: View<State<T>, 2>,
    /// The primitive variables.
    q: View<State<T>, 2>,
    /// The fluxes through each cell's west face.
    fx: View<State<T>, 2>,
    /// The fluxes through each cell's south face.
    fy: View<State<T>, 2>,
}

impl<T: Real> Solver<T> {
    fn new(space: &Space, n: usize) -> Result<Self> {
        let m = n + 2 * NG;
        let grid = |label| View::zeros(space, label, [m, m]);
        let mut s = Self {
            space: space.clone(),
            n,
            gamma: T::lit(1.4),
            cfl: T::lit(0.8),
            u: grid("u")?,
            u2: grid("u2")?,
            q: grid("q")?,
            fx: grid("fx")?,
            fy: grid("fy")?,
        };
        parallel_for(
            "init",
            space.md_range([0..m, 0..m]),
            kernel!(|j, i| s.u[[j, i]] = implode(j, i, n, s.gamma)),
        )?;
        Ok(s)
    }

    fn interior(&self) -> kokkos::MdRangePolicy<Space, 2> {
        self.space.md_range([NG..self.n + NG, NG..self.n + NG])
    }

    /// Mirrors the cells beside each wall into its ghost cells, and reverses their momentum across it.
    fn walls(&mut self) -> Result<()> {
        let n = self.n;
        let m = n + 2 * NG;
        parallel_for(
            "walls x",
            self.space.range(NG..n + NG),
            kernel!(|j| for g in 0..NG {
                for (to, from) in [(g, 2 * NG - 1 - g), (n + NG + g, n + NG - 1 - g)] {
                    self.u[[j, to]] = self.u[[j, from]];
                    self.u[[j, to]].0[1] *= -T::ONE;
                }
            }),
        )?;
        parallel_for(
            "walls y",
            self.space.range(0..m),
            kernel!(|i| for g in 0..NG {
                for (to, from) in [(g, 2 * NG - 1 - g), (n + NG + g, n + NG - 1 - g)] {
                    self.u[[to, i]] = self.u[[from, i]];
                    self.u[[to, i]].0[2] *= -T::ONE;
                }
            }),
        )
    }

    /// Advances by the longest stable time step, and returns that step over the width of a cell.
    fn step(&mut self) -> Result<T> {
        let n = self.n;
        let m = n + 2 * NG;
        let signal = kernel!(|j, i| self.u[[j, i]].primitive(self.gamma).signal(self.gamma));
        let fastest = parallel_reduce("cfl", self.interior(), Max, signal)?;
        let dtdx = self.cfl / fastest;
        self.walls()?;
        parallel_for(
            "primitives",
            self.space.md_range([0..m, 0..m]),
            kernel!(|j, i| self.q[[j, i]] = self.u[[j, i]].primitive(self.gamma)),
        )?;
        let faces = self.space.md_range([NG..n + NG + 1, NG..n + NG + 1]);
        parallel_for(
            "fluxes",
            faces,
            kernel!(
                |j, i| (self.fx[[j, i]], self.fy[[j, i]]) = fluxes(&self.q, j, i, self.gamma, dtdx)
            ),
        )?;
        parallel_for(
            "update",
            self.interior(),
            kernel!(|j, i| {
                self.u2[[j, i]] = self.u[[j, i]]
                    + ((self.fx[[j, i]] - self.fx[[j, i + 1]])
                        + (self.fy[[j, i]] - self.fy[[j + 1, i]]))
                        * dtdx;
            }),
        )?;
        std::mem::swap(&mut self.u, &mut self.u2);
        Ok(dtdx)
    }

    /// The sum of each conserved variable over the interior.
    fn totals(&self) -> Result<[f64; 4]> {
        parallel_reduce(
            "totals",
            self.interior(),
            Sum,
            kernel!(|j, i| self.u[[j, i]].0.map(|x| x.as_f64())),
        )
    }
}

/// Times an `n` by `n` grid, with `steps` steps in each sample.
pub(crate) fn run<T: Real>(space: &Space, name: &str, n: usize, steps: usize) -> Result<()> {
    let mut solver = Solver::<T>::new(space, n)?;
    crate::time(space, name, steps, || solver.step().map(drop))?;
    let [_, momentum_x, _, _] = solver.totals()?;
    print_checksum(name, momentum_x);
    Ok(())
}
