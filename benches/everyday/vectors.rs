//! Kernels over long vectors.

use crate::harness::{check, filled, time};
use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn run(space: &Space, n: usize) -> Result<()> {
    let spot = filled(space, [n], 1)?;
    let years = filled(space, [n], 2)?;
    let mut price = filled(space, [n], 3)?;
    black_scholes(space, &spot, &years, &mut price)?;
    sine_sum(space, &spot, &years)?;
    // This lives until the end, as the peer's does, so that both sides allocate alike.
    let mut charge = View::zeros(space, "charge", [n / 16 + 9])?;
    deposit(space, &spot, &mut charge)?;
    push_structs(space, n / 2)
}

/// Prices options, which is mostly `ln`, `exp` and `erf`.
#[allow(
    clippy::approx_constant,
    reason = "the peer rounds this constant in the same way"
)]
fn black_scholes(
    space: &Space,
    spot: &View<f64>,
    years: &View<f64>,
    price: &mut View<f64>,
) -> Result<()> {
    let n = spot.len();
    time(space, "black_scholes", || {
        let body = kernel!(|i| {
            let (x, t) = (0.5 + spot[i], years[i]);
            let d = (x.ln() + 0.065 * t) / (0.3 * t.sqrt());
            price[i] = x * 0.5 * (1.0 + (d * 0.7071).erf())
                - (-0.02 * t).exp() * 0.5 * (1.0 + ((d - 0.3 * t.sqrt()) * 0.7071).erf());
        });
        parallel_for("black_scholes", space.range(0..n), body)
    })?;
    check("black_scholes", price)
}

/// A reduction over `sin` and `exp`.
fn sine_sum(space: &Space, spot: &View<f64>, years: &View<f64>) -> Result<()> {
    let n = spot.len();
    let mut sum = 0.0;
    time(space, "sine_sum", || {
        let body = kernel!(|i| (9.0 * spot[i]).sin() * (-years[i]).exp());
        sum = parallel_reduce("sine_sum", space.range(0..n), Sum, body)?;
        Ok(())
    })?;
    print_checksum("sine_sum", sum);
    Ok(())
}

/// Shares each particle's charge between two cells, with atomics that often collide.
fn deposit(space: &Space, spot: &View<f64>, charge: &mut View<f64>) -> Result<()> {
    let n = spot.len();
    time(space, "deposit", || {
        let body = kernel!(|i| {
            let x = (i / 16) as f64 + 7.0 * spot[i];
            let (cell, w) = (x as usize, x - x.floor());
            charge.atomic_add(cell, 1.0 - w);
            charge.atomic_add(cell + 1, w);
        });
        parallel_for("deposit", space.range(0..n), body)
    })?;
    check("deposit", charge)
}

#[derive(Clone, Copy, Element)]
struct Particle {
    x: [f64; 3],
    v: [f64; 3],
}

/// Updates an array of structs in place.
fn push_structs(space: &Space, n: usize) -> Result<()> {
    let mut particles = View::<Particle>::zeros(space, "particles", [n])?;
    time(space, "push_structs", || {
        let body = kernel!(|i| for d in 0..3 {
            particles[i].v[d] += 0.01 * (1.0 - particles[i].x[d]);
            particles[i].x[d] += 0.01 * particles[i].v[d];
        });
        parallel_for("push_structs", space.range(0..n), body)
    })?;
    print_checksum("push_structs", particles.get(5)?.x[1]);
    Ok(())
}
