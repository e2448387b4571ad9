//! The usual ways to index views, which show the checks that are proved and those that stay.

use crate::recorder::{N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn axpy(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let a = 2.0;
    let kernel = kernel!(|i| y[i] += a * x[i]);
    parallel_for("axpy", space.range(0..N), kernel)
}

pub(crate) fn stencil_1d(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| y[i] = x[i - 1] - 2.0 * x[i] + x[i + 1]);
    parallel_for("stencil_1d", space.range(1..N - 1), kernel)
}

pub(crate) fn stencil_2d(space: &Recorder) -> Result<()> {
    let u = space.view::<f64, 2>()?;
    let mut next = space.view::<f64, 2>()?;
    let kernel = kernel!(|i, j| {
        next[[i, j]] = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    });
    parallel_for("stencil_2d", space.md_range([1..N - 1, 1..N - 1]), kernel)
}

pub(crate) fn stencil_3d(space: &Recorder) -> Result<()> {
    let u = space.view::<f32, 3>()?;
    let mut next = space.view::<f32, 3>()?;
    let kernel = kernel!(|i, j, k| {
        let along_i = u[[i - 1, j, k]] + u[[i + 1, j, k]];
        let along_j = u[[i, j - 1, k]] + u[[i, j + 1, k]];
        let along_k = u[[i, j, k - 1]] + u[[i, j, k + 1]];
        next[[i, j, k]] = along_i + along_j + along_k - 6.0 * u[[i, j, k]];
    });
    parallel_for(
        "stencil_3d",
        space.md_range([1..N - 1, 1..N - 1, 1..N - 1]),
        kernel,
    )
}

pub(crate) fn periodic(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        let n = x.len();
        y[i] = x[(i + 1) % n] - x[(i + n - 1) % n];
    });
    parallel_for("periodic", space.range(0..N), kernel)
}

pub(crate) fn guarded(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        let left = if i > 0 { x[i - 1] } else { 0.0 };
        let right = if i + 1 < x.len() { x[i + 1] } else { 0.0 };
        y[i] = left + right;
    });
    parallel_for("guarded", space.range(0..N), kernel)
}

pub(crate) fn clamped(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        let left = i.saturating_sub(1);
        let right = (i + 1).min(x.len() - 1);
        y[i] = (x[right] - x[left]).clamp(-1.0, 1.0);
    });
    parallel_for("clamped", space.range(0..N), kernel)
}

pub(crate) fn gather(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let sources = space.view::<u32, 1>()?;
    let kernel = kernel!(|i| y[i] = x[sources[i]]);
    parallel_for("gather", space.range(0..N), kernel)
}

pub(crate) fn csr_spmv(space: &Recorder) -> Result<()> {
    let starts = space.view::<usize, 1>()?;
    let columns = space.view::<u32, 1>()?;
    let values = space.view::<f64, 1>()?;
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|row| {
        let mut sum = 0.0;
        for k in starts[row]..starts[row + 1] {
            sum += values[k] * x[columns[k]];
        }
        y[row] = sum;
    });
    parallel_for("csr_spmv", space.range(0..N - 1), kernel)
}

pub(crate) fn matmul(space: &Recorder) -> Result<()> {
    let a = space.view::<f32, 2>()?;
    let b = space.view::<f32, 2>()?;
    let mut c = space.view::<f32, 2>()?;
    let kernel = kernel!(|i, j| {
        let mut sum = 0.0;
        for k in 0..a.extent(1) {
            sum += a[[i, k]] * b[[k, j]];
        }
        c[[i, j]] = sum;
    });
    parallel_for("matmul", space.md_range([0..N, 0..N]), kernel)
}
