//! A hundred Jacobi steps on a small square, where the cost of a launch counts most.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn run(space: &Space, w: usize) -> Result<()> {
    let mut u = filled::<f64, 2>(space, [w, w], 1)?;
    let mut v = filled::<f64, 2>(space, [w, w], 2)?;
    time(space, "small_steps", || {
        for _ in 0..100 {
            let rows = kernel!(|i| (u[[0, i]], u[[w - 1, i]]) = (u[[1, i]], u[[w - 2, i]]));
            parallel_for("rows", space.range(0..w), rows)?;
            let columns = kernel!(|j| (u[[j, 0]], u[[j, w - 1]]) = (u[[j, 1]], u[[j, w - 2]]));
            parallel_for("columns", space.range(0..w), columns)?;
            let step = kernel!(|j, i| v[[j, i]] =
                0.25 * (u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]]));
            parallel_for("step", space.md_range([1..w - 1, 1..w - 1]), step)?;
            std::mem::swap(&mut u, &mut v);
        }
        Ok(())
    })?;
    check("small_steps", &u)
}
