//! One V-cycle for the 3-D Poisson equation, with red-black Gauss-Seidel smoothing in place.

use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;

type Grid = View<f64, 3>;

/// The weights of full-weighting restriction along one axis.
const W: [f64; 3] = [0.25, 0.5, 0.25];

/// The sum of a point's six neighbours.
#[kokkos::function]
fn neighbours(u: &Span<f64, 3>, i: usize, j: usize, k: usize) -> f64 {
    u[[i - 1, j, k]]
        + u[[i + 1, j, k]]
        + u[[i, j - 1, k]]
        + u[[i, j + 1, k]]
        + u[[i, j, k - 1]]
        + u[[i, j, k + 1]]
}

/// The same again, because the smoother writes the view.
#[kokkos::function]
fn neighbours_shared(u: SharedSpan<f64, 3>, i: usize, j: usize, k: usize) -> f64 {
    u.load([i - 1, j, k])
        + u.load([i + 1, j, k])
        + u.load([i, j - 1, k])
        + u.load([i, j + 1, k])
        + u.load([i, j, k - 1])
        + u.load([i, j, k + 1])
}

/// One grid of `n` intervals along each edge.
struct Level {
    space: Space,
    n: usize,
    /// The square of the spacing.
    h2: f64,
    /// The solution.
    u: Grid,
    /// The right-hand side.
    f: Grid,
    /// The residual.
    r: Grid,
}

impl Level {
    fn new(space: &Space, n: usize) -> Result<Self> {
        let grid = |name| Grid::zeros(space, &format!("{name}{n}"), [n + 1; 3]);
        Ok(Self {
            space: space.clone(),
            n,
            h2: 1.0 / (n * n) as f64,
            u: grid("u")?,
            f: grid("f")?,
            r: grid("r")?,
        })
    }

    fn interior(&self) -> kokkos::MdRangePolicy<Space, 3> {
        self.space.md_range([1..self.n, 1..self.n, 1..self.n])
    }

    /// Updates the points of one colour. They read only points of the other, so no store collides.
    fn smooth(&mut self, colour: usize) -> Result<()> {
        let n = self.n;
        parallel_for(
            "smooth",
            self.space.md_range([1..n, 1..n, 0..n / 2]),
            kernel!(|i, j, half| {
                let k = 1 + 2 * half + (i + j + 1 + colour) % 2;
                if k < n {
                    self.u.store(
                        [i, j, k],
                        (self.h2 * self.f[[i, j, k]] + neighbours_shared(self.u.shared(), i, j, k))
                            * (1.0 / 6.0),
                    );
                }
            }),
        )
    }

    fn residual(&mut self) -> Result<()> {
        let scale = 1.0 / self.h2;
        parallel_for(
            "residual",
            self.interior(),
            kernel!(|i, j, k| {
                self.r[[i, j, k]] = self.f[[i, j, k]]
                    - (6.0 * self.u[[i, j, k]] - neighbours(&self.u, i, j, k)) * scale;
            }),
        )
    }
}

/// Averages the fine residual into the coarse right-hand side.
fn restrict(fine: &Level, coarse: &mut Level) -> Result<()> {
    parallel_for(
        "restrict",
        coarse.interior(),
        kernel!(|i, j, k| {
            let mut sum = 0.0;
            for a in 0..3 {
                for b in 0..3 {
                    for c in 0..3 {
                        sum += W[a]
                            * W[b]
                            * W[c]
                            * fine.r[[2 * i + a - 1, 2 * j + b - 1, 2 * k + c - 1]];
                    }
                }
            }
            coarse.f[[i, j, k]] = sum;
        }),
    )
}

/// The value of `e` at half of `[a, b, c]` beyond the point `[i, j, k]`.
#[kokkos::function]
fn interpolate(e: &Span<f64, 3>, [i, j, k]: [usize; 3], [a, b, c]: [usize; 3]) -> f64 {
    0.125
        * (e[[i, j, k]]
            + e[[i + a, j, k]]
            + e[[i, j + b, k]]
            + e[[i, j, k + c]]
            + e[[i + a, j + b, k]]
            + e[[i + a, j, k + c]]
            + e[[i, j + b, k + c]]
            + e[[i + a, j + b, k + c]])
}

/// Adds the coarse solution to the fine one.
fn prolong(fine: &mut Level, coarse: &Level) -> Result<()> {
    let n = coarse.n;
    parallel_for(
        "prolong",
        coarse.space.md_range([0..n, 0..n, 0..n]),
        kernel!(|i, j, k| {
            for a in 0..2 {
                for b in 0..2 {
                    for c in 0..2 {
                        let at = [2 * i + a, 2 * j + b, 2 * k + c];
                        fine.u.store(
                            at,
                            fine.u[at] + interpolate(&coarse.u, [i, j, k], [a, b, c]),
                        );
                    }
                }
            }
        }),
    )
}

/// One V-cycle from a guess of zero. `levels` goes from fine to coarse.
fn cycle(levels: &mut [Level]) -> Result<()> {
    let (fine, rest) = levels
        .split_first_mut()
        .expect("there is at least one level");
    fill(&fine.space, &mut fine.u, 0.0)?;
    for colour in [0, 1, 0, 1] {
        fine.smooth(colour)?;
    }
    if !rest.is_empty() {
        fine.residual()?;
        restrict(fine, &mut rest[0])?;
        cycle(rest)?;
        prolong(fine, &rest[0])?;
    }
    for colour in [1, 0, 1, 0] {
        fine.smooth(colour)?;
    }
    Ok(())
}

/// Times a grid of `n` intervals along each edge, with `cycles` cycles in each sample.
pub(crate) fn run(space: &Space, name: &str, n: usize, cycles: usize) -> Result<()> {
    let sizes = std::iter::successors(Some(n), |&n| (n > 2).then_some(n / 2));
    let mut levels: Vec<Level> = sizes.map(|n| Level::new(space, n)).collect::<Result<_>>()?;
    fill(space, &mut levels[0].f, 1.0)?;
    crate::time(space, name, cycles, || cycle(&mut levels))?;
    print_checksum(name, levels[0].u.get([n / 2; 3])?);
    Ok(())
}
