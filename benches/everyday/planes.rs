//! Kernels over a square of `m` by `m` numbers.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn run(space: &Space, m: usize) -> Result<()> {
    let u = filled(space, [m, m], 1)?;
    let mut v = filled(space, [m, m], 2)?;
    // The order matters: `flat_stencil` leaves the ends of `v` as `periodic_2d` wrote them, and its
    // checksum counts them.
    periodic_2d(space, &u, &mut v)?;
    row_sums(space, &u)?;
    flat_stencil(space, &u, &mut v)?;
    recurrences(space, &u, &mut v)
}

/// A stencil that wraps around the edges with `%`.
fn periodic_2d(space: &Space, u: &View<f64, 2>, v: &mut View<f64, 2>) -> Result<()> {
    let m = u.extent(0);
    time(space, "periodic_2d", || {
        let body = kernel!(|j, i| {
            v[[j, i]] = 0.25
                * (u[[(j + m - 1) % m, i]]
                    + u[[(j + 1) % m, i]]
                    + u[[j, (i + m - 1) % m]]
                    + u[[j, (i + 1) % m]]);
        });
        parallel_for("periodic_2d", space.md_range([0..m, 0..m]), body)
    })?;
    check("periodic_2d", v)
}

/// One team sums each row.
fn row_sums(space: &Space, u: &View<f64, 2>) -> Result<()> {
    let m = u.extent(0);
    let mut sums = View::<f64>::zeros(space, "sums", [m])?;
    time(space, "row_sums", || {
        let body = team_kernel!(|team, j| sums[j] = team.reduce(0..m, Sum, |i| u[[j, i]]));
        parallel_for("row_sums", space.teams(m), body)
    })?;
    check("row_sums", &sums)
}

/// A stencil on one axis, whose offsets are known only at run time.
fn flat_stencil(space: &Space, u: &View<f64, 2>, v: &mut View<f64, 2>) -> Result<()> {
    let m = u.extent(0);
    let a = u.reshape([m * m])?;
    let mut b = v.reshape_mut([m * m])?;
    time(space, "flat_stencil", || {
        let body = kernel!(|k| b[k] = 0.25 * (a[k - m] + a[k + m] + a[k - 1] + a[k + 1]));
        parallel_for("flat_stencil", space.range(m..m * m - m), body)
    })?;
    check("flat_stencil", &b)
}

/// Each index sweeps down its own column, as a batch of tridiagonal solves does.
fn recurrences(space: &Space, u: &View<f64, 2>, v: &mut View<f64, 2>) -> Result<()> {
    let lines = u.len() / 100;
    let d = u.reshape([100, lines])?;
    let mut x = v.reshape_mut([100, lines])?;
    time(space, "recurrences", || {
        let body = kernel!(|i| {
            x[[0, i]] = d[[0, i]];
            for k in 1..100 {
                x[[k, i]] = (d[[k, i]] + x[[k - 1, i]]) / (2.0 + d[[k - 1, i]]);
            }
        });
        parallel_for("recurrences", space.range(0..lines), body)
    })?;
    check("recurrences", &x)
}
