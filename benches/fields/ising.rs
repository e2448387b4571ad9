//! Spin models: one Metropolis sweep of the 2-D Ising model, on a periodic checkerboard.

use crate::harness::{check, noise, time};
use kokkos::Result;
use kokkos::prelude::*;

/// The inverse temperature, which is close to the critical one.
const BETA: f64 = 0.44;

/// Offers a flip to each spin of one colour. Its neighbours all have the other colour.
fn update(space: &Space, spins: &mut ViewRef<i8, 2>, colour: usize, stream: u32) -> Result<()> {
    let side = spins.extent(0);

    // A flip costs twice the spin's alignment with its neighbours, which is at most 4.
    let acceptance: [f64; 5] = std::array::from_fn(|a| (-2.0 * BETA * a as f64).exp());
    parallel_for(
        "metropolis",
        space.md_range([0..side, 0..side / 2]),
        kernel!(|y, half_x| {
            let x = 2 * half_x + (y + colour) % 2;
            let up = if y == 0 { side - 1 } else { y - 1 };
            let down = if y == side - 1 { 0 } else { y + 1 };
            let left = if x == 0 { side - 1 } else { x - 1 };
            let right = if x == side - 1 { 0 } else { x + 1 };
            let field = spins[[up, x]] + spins[[down, x]] + spins[[y, left]] + spins[[y, right]];
            let spin = spins[[y, x]];
            let alignment = spin * field;
            if alignment <= 0 || noise(y * side + x, stream) < acceptance[alignment as usize] {
                spins.store([y, x], -spin);
            }
        }),
    )
}

/// The `side` must be even, so that the checkerboard is periodic too.
pub(crate) fn run(space: &Space, side: usize) -> Result<()> {
    let mut spins = View::<i8, 2>::zeros(space, "spins", [side, side])?;
    parallel_for(
        "hot_start",
        space.md_range([0..side, 0..side]),
        kernel!(|y, x| spins[[y, x]] = if noise(y * side + x, 1) < 0.5 { -1 } else { 1 }),
    )?;

    // Each sweep draws from a new stream of random numbers.
    let mut stream: u32 = 1;
    time(space, "ising", || {
        stream += 1;
        update(space, &mut spins, 0, stream)?;
        update(space, &mut spins, 1, stream)
    })?;
    check(space, "ising", &spins)
}
