//! Workloads on boxes.

use crate::harness::mix;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

#[kokkos::function]
pub(crate) fn initial(n: usize, i: usize, j: usize, k: usize) -> f64 {
    mix(((i * n + j) * n + k) as u32) as f64 * 1e-9
}

/// One step of a stencil of seven points from `u` to `v`, which are cubes of side `n`.
pub(crate) fn stencil_step(
    space: &Space,
    n: usize,
    v: &mut View<f64, 3>,
    u: &View<f64, 3>,
) -> Result<()> {
    let step = kernel!(|i, j, k| {
        v[[i, j, k]] = 0.4 * u[[i, j, k]]
            + 0.1
                * (u[[i - 1, j, k]]
                    + u[[i + 1, j, k]]
                    + u[[i, j - 1, k]]
                    + u[[i, j + 1, k]]
                    + u[[i, j, k - 1]]
                    + u[[i, j, k + 1]]);
    });
    let inside = space.md_range([1..n - 1, 1..n - 1, 1..n - 1]);
    parallel_for("stencil", inside, step)
}

pub(crate) fn stencil(space: &Space, n: usize) -> Result<f64> {
    let cube = |label| View::<f64, 3>::zeros_with(space, label, [n; 3], space.preferred_layout());
    let (mut u, mut v) = (cube("u")?, cube("v")?);
    parallel_for(
        "initial",
        space.md_range([0..n, 0..n, 0..n]),
        kernel!(|i, j, k| u[[i, j, k]] = initial(n, i, j, k)),
    )?;
    let time = median(space, 9, 1, || stencil_step(space, n, &mut v, &u))?;
    let u = |i, j, k| initial(n, i, j, k);
    for i in [1, n / 2, n - 2] {
        let plane = v.slice((i, .., ..))?;
        let plane = plane.to_host()?;
        for (j, k) in (1..n - 1).flat_map(|j| (1..n - 1).map(move |k| (j, k))) {
            let neighbours = u(i - 1, j, k)
                + u(i + 1, j, k)
                + u(i, j - 1, k)
                + u(i, j + 1, k)
                + u(i, j, k - 1)
                + u(i, j, k + 1);
            assert_eq!(plane[[j, k]], 0.4 * u(i, j, k) + 0.1 * neighbours);
        }
    }
    Ok(time)
}

pub(crate) fn relayout(space: &Space, n: usize) -> Result<f64> {
    let (mut left, mut right) = (
        View::<f64, 2>::zeros_with(space, "left", [n, n], Layout::Left)?,
        View::zeros(space, "right", [n, n])?,
    );
    parallel_for(
        "number",
        space.md_range([0..n, 0..n]),
        kernel!(|i, j| right[[i, j]] = (i * n + j) as f64),
    )?;
    let time = median(space, 9, 1, || deep_copy(space, &mut left, &right))?;
    assert!(parallel_reduce(
        "check",
        space.md_range([0..n, 0..n]),
        All,
        kernel!(|j, i| left[[i, j]] == (i * n + j) as f64)
    )?);
    Ok(time)
}
