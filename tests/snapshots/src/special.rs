//! Launches that are large enough to be compiled for their own numbers.

use crate::recorder::Recorder;
use kokkos::Result;
use kokkos::prelude::*;

/// Each thread runs a tile of indices through the loop, which is in a function.
pub(crate) fn large_matmul(space: &Recorder) -> Result<()> {
    #[kokkos::function]
    fn dot(a: &Span<f32, 2>, b: &Span<f32, 2>, i: usize, j: usize) -> f32 {
        let mut sum = 0.0;
        for k in 0..a.extent(1) {
            sum += a[[i, k]] * b[[k, j]];
        }
        sum
    }

    let a = View::<f32, 2>::zeros(space, "a", [400, 20])?;
    let b = View::<f32, 2>::zeros(space, "b", [20, 400])?;
    let mut c = View::<f32, 2>::zeros(space, "c", [400, 400])?;
    let kernel = kernel!(|i, j| c[[i, j]] = dot(&a, &b, i, j));
    parallel_for("large_matmul", space.md_range([0..400, 0..400]), kernel)
}

/// The divisor is a constant, and no division is left.
pub(crate) fn large_periodic(space: &Recorder) -> Result<()> {
    let n = 1200;
    let u = View::<f32, 2>::zeros(space, "u", [n, n])?;
    let mut v = View::<f32, 2>::zeros(space, "v", [n, n])?;
    let kernel = kernel!(|i, j| v[[i, j]] = u[[(i + 1) % n, j]] - u[[i, (j + n - 1) % n]]);
    parallel_for("large_periodic", space.md_range([0..n, 0..n]), kernel)
}

/// Each thread takes a long run, and the radius is a constant.
pub(crate) fn large_wide_stencil(space: &Recorder) -> Result<()> {
    let n = 1500;
    let radius = 3;
    let u = View::<f32, 2>::zeros(space, "u", [n, n])?;
    let mut v = View::<f32, 2>::zeros(space, "v", [n, n])?;
    let kernel = kernel!(|i, j| {
        let mut sum = 0.0;
        for r in 1..radius + 1 {
            sum += u[[i - r, j]] + u[[i + r, j]];
        }
        v[[i, j]] = sum;
    });
    let inside = space.md_range([radius..n - radius, 0..n]);
    parallel_for("large_wide_stencil", inside, kernel)
}

/// The loads and the store of the shared view are plain ones.
pub(crate) fn large_red_black(space: &Recorder) -> Result<()> {
    let n = 1600;
    let colour = 1;
    let mut u = View::<f32, 2>::zeros(space, "u", [n, n])?;
    let kernel = kernel!(|i, half| {
        let j = 2 * half + (i + colour) % 2;
        u.store([i, j], u.load([i - 1, j]) + u.load([i + 1, j]));
    });
    parallel_for(
        "large_red_black",
        space.md_range([1..n - 1, 0..n / 2]),
        kernel,
    )
}
