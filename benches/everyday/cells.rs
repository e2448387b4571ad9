//! Kernels that do much arithmetic in each cell of a square.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn run(space: &Space, h: usize) -> Result<()> {
    let u = filled(space, [4, h, h], 1)?;
    let mut next = View::zeros(space, "next", [4, h, h])?;
    flux_helper(space, &u, &mut next)?;
    mandelbrot(space, h)
}

/// The flux of the Euler equations along x, from the four conserved fields.
#[kokkos::function]
fn flux(u: &Span<f64, 3>, j: usize, i: usize) -> [f64; 4] {
    let rho = u[[0, j, i]] + 1.0;
    let mx = u[[1, j, i]];
    let my = u[[2, j, i]];
    let e = u[[3, j, i]] + 3.0;
    let vx = mx / rho;
    let p = 0.4 * (e - 0.5 * (mx * mx + my * my) / rho);
    [mx, mx * vx + p, my * vx, (e + p) * vx]
}

/// A Lax-Friedrichs step, which passes its view to a function.
fn flux_helper(space: &Space, u: &View<f64, 3>, next: &mut View<f64, 3>) -> Result<()> {
    let h = u.extent(1);
    time(space, "flux_helper", || {
        let body = kernel!(|j, i| {
            let (left, right) = (flux(&u, j, i - 1), flux(&u, j, i + 1));
            for q in 0..4 {
                next[[q, j, i]] =
                    0.5 * (u[[q, j, i - 1]] + u[[q, j, i + 1]]) - 0.1 * (right[q] - left[q]);
            }
        });
        parallel_for("flux_helper", space.md_range([1..h - 1, 1..h - 1]), body)
    })?;
    check("flux_helper", next)
}

/// A loop whose length differs from one index to the next.
fn mandelbrot(space: &Space, h: usize) -> Result<()> {
    let mut counts = View::<f32, 2>::zeros(space, "counts", [h / 2, h / 2])?;
    time(space, "mandelbrot", || {
        let body = kernel!(|j, i| {
            let a = 6.0 * i as f64 / h as f64 - 2.0;
            let b = 6.0 * j as f64 / h as f64 - 1.5;
            let (mut x, mut y, mut k) = (0.0, 0.0, 0);
            while k < 200 && x * x + y * y < 4.0 {
                (x, y, k) = (x * x - y * y + a, 2.0 * x * y + b, k + 1);
            }
            counts[[j, i]] = k as f32;
        });
        parallel_for("mandelbrot", space.md_range([0..h / 2, 0..h / 2]), body)
    })?;
    check("mandelbrot", &counts)
}
