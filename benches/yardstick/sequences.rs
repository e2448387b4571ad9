//! Sequences of kernels whose data is far beyond the cache, which a batch can take through it once.

use crate::grids::{initial, stencil_step};
use crate::harness::for_each_chunk;
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

/// Copy, scale, add, triad and dot in turn.
pub(crate) fn five_streams(space: &Space, n: usize) -> Result<f64> {
    const FACTOR: f64 = 0.4;
    let vector = |label| View::<f64>::zeros(space, label, [n]);
    let mut a = vector("a")?;
    let mut b = vector("b")?;
    let mut c = vector("c")?;
    fill(space, &mut a, 0.1)?;
    let all = || space.range(0..n);
    let mut dot = 0.0;
    let mut expected = [0.1, 0.0];
    let time = median(space, 9, 1, || {
        parallel_for("copy", all(), kernel!(|i| c[i] = a[i]))?;
        parallel_for("scale", all(), kernel!(|i| b[i] = FACTOR * c[i]))?;
        parallel_for("add", all(), kernel!(|i| c[i] = a[i] + b[i]))?;
        parallel_for("triad", all(), kernel!(|i| a[i] = b[i] + FACTOR * c[i]))?;
        dot = parallel_reduce("dot", all(), Sum, kernel!(|i| a[i] * b[i]))?;
        let scaled = FACTOR * expected[0];
        expected = [scaled + FACTOR * (expected[0] + scaled), scaled];
        Ok(())
    })?;
    for_each_chunk([&a, &b], |_, [a, b]| {
        assert!(a.iter().zip(b).all(|(&a, &b)| [a, b] == expected));
    })?;
    let exact = n as f64 * expected[0] * expected[1];
    assert!((dot - exact).abs() < 1e-12 * exact, "{dot} is not {exact}");
    Ok(time)
}

/// Eight steps of a stencil of seven points, between two cubes.
pub(crate) fn eight_stencils(space: &Space, n: usize) -> Result<f64> {
    let cube = |label| View::<f64, 3>::zeros_with(space, label, [n; 3], space.preferred_layout());
    let mut u = cube("u")?;
    let mut v = cube("v")?;
    let inside = || space.md_range([1..n - 1, 1..n - 1, 1..n - 1]);
    let fill = kernel!(|i, j, k| u[[i, j, k]] = initial(n, i, j, k));
    parallel_for("initial", inside(), fill)?;
    let time = median(space, 5, 1, || {
        for _ in 0..8 {
            stencil_step(space, n, &mut v, &u)?;
            std::mem::swap(&mut u, &mut v);
        }
        Ok(())
    })?;
    let misfit = kernel!(|i, j, k| {
        let neighbours = v[[i - 1, j, k]]
            + v[[i + 1, j, k]]
            + v[[i, j - 1, k]]
            + v[[i, j + 1, k]]
            + v[[i, j, k - 1]]
            + v[[i, j, k + 1]];
        u[[i, j, k]] != 0.4 * v[[i, j, k]] + 0.1 * neighbours
    });
    assert!(!parallel_reduce("check", inside(), Any, misfit)?);
    Ok(time)
}
