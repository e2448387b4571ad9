//! The heat equation in a cube with cold walls. A sine wave decays at a rate that is known exactly.
//!
//! `cargo run --release --example heat`

use kokkos::prelude::*;
use std::f64::consts::PI;

/// Points along each edge, walls included.
const N: usize = 65;
const STEPS: usize = 1000;
const SPACING: f64 = 1.0 / (N - 1) as f64;
/// Three quarters of the longest stable step.
const TIME_STEP: f64 = SPACING * SPACING / 8.0;

#[kokkos::function]
fn exact(point: [usize; 3], time: f64) -> f64 {
    let [x, y, z] = point.map(|index| (PI * index as f64 * SPACING).sin());
    x * y * z * (-3.0 * PI * PI * time).exp()
}

fn main() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let interior = || space.md_range([1..N - 1, 1..N - 1, 1..N - 1]);
    let mut u = View::<f64, 3>::zeros(&space, "u", [N; 3])?;
    let mut next = View::<f64, 3>::zeros(&space, "next", [N; 3])?;
    parallel_for(
        "start",
        interior(),
        kernel!(|i, j, k| u[[i, j, k]] = exact([i, j, k], 0.0)),
    )?;

    for _ in 0..STEPS {
        let step = kernel!(|i, j, k| {
            let around = u[[i - 1, j, k]]
                + u[[i + 1, j, k]]
                + u[[i, j - 1, k]]
                + u[[i, j + 1, k]]
                + u[[i, j, k - 1]]
                + u[[i, j, k + 1]];
            next[[i, j, k]] =
                u[[i, j, k]] + TIME_STEP / (SPACING * SPACING) * (around - 6.0 * u[[i, j, k]]);
        });
        parallel_for("step", interior(), step)?;
        std::mem::swap(&mut u, &mut next);
    }

    let time = STEPS as f64 * TIME_STEP;
    let error = parallel_reduce(
        "error",
        interior(),
        Max,
        kernel!(|i, j, k| (u[[i, j, k]] - exact([i, j, k], time)).abs()),
    )?;
    let (centre, expected) = (u.get([N / 2; 3])?, exact([N / 2; 3], time));
    println!(
        "on {}: the centre is at {centre:.6} and should be at {expected:.6}; no point is off by more than {error:.1e}",
        space.name()
    );
    assert!(
        error < 2e-4,
        "the scheme should be accurate to the square of the spacing"
    );
    Ok(())
}
