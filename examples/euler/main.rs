//! Sod's shock tube, laid along the diagonal of a square and solved by finite volumes.
//!
//! `cargo run --release --example euler`
//!
//! A thin gas and a dense one start at rest on either side of a line. A shock runs into the first,
//! and the states behind it are known exactly. The host needs one number from each step, and the
//! batch runs all the kernels between two of those together.

mod hydro;

use hydro::{NG, State, fluxes};
use kokkos::Result;
use kokkos::prelude::*;
use std::f64::consts::SQRT_2;

/// The cells along an edge.
const N: usize = 256;
/// The same with the ghost cells beyond both walls.
const SIDE: usize = N + 2 * NG;
/// The ratio of the specific heats.
const GAMMA: f64 = 1.4;
/// The part of the longest stable time step that is taken.
const COURANT: f64 = 0.8;
/// By then, no echo from a wall has reached the middle of the tube.
const END_TIME: f64 = 0.2;

type Grid = View<State<f64>, 2>;

/// Gives each ghost cell the mirror image of a cell inside.
fn reflect_at_walls(space: &Space, u: &mut Grid) -> Result<()> {
    let sides = kernel!(|row| for depth in 0..NG {
        for (ghost, image) in mirrored(depth) {
            u[[row, ghost]] = reversed(u[[row, image]], 1);
        }
    });
    parallel_for("sides", space.range(NG..NG + N), sides)?;
    let ends = kernel!(|column| for depth in 0..NG {
        for (ghost, image) in mirrored(depth) {
            u[[ghost, column]] = reversed(u[[image, column]], 2);
        }
    });
    parallel_for("ends", space.range(0..SIDE), ends)
}

/// At both walls of an axis, the ghost cell at `depth` and the cell that it mirrors.
#[kokkos::function]
fn mirrored(depth: usize) -> [(usize, usize); 2] {
    [
        (NG - 1 - depth, NG + depth),
        (NG + N + depth, NG + N - 1 - depth),
    ]
}

#[kokkos::function]
fn reversed(mut state: State<f64>, momentum: usize) -> State<f64> {
    state.0[momentum] = -state.0[momentum];
    state
}

/// Advances the conserved variables `u` to [`END_TIME`], and gives the number of steps.
fn evolve(space: &Space, u: &mut Grid) -> Result<usize> {
    let mut primitive = Grid::zeros(space, "primitive", [SIDE; 2])?;
    let mut west = Grid::zeros(space, "flux from the west", [SIDE; 2])?;
    let mut south = Grid::zeros(space, "flux from the south", [SIDE; 2])?;
    let cells = || space.md_range([NG..NG + N, NG..NG + N]);

    let _batch = space.batch();
    let mut remaining = END_TIME;
    let mut steps = 0;
    while remaining > 0.0 {
        reflect_at_walls(space, u)?;
        let convert = kernel!(|j, i| {
            primitive[[j, i]] = u[[j, i]].primitive(GAMMA);
            primitive[[j, i]].signal(GAMMA)
        });
        let everywhere = space.md_range([0..SIDE, 0..SIDE]);
        let fastest = parallel_reduce("convert", everywhere, Max, convert)?;
        let time_step = remaining.min(COURANT / (fastest * N as f64));
        let per_width = time_step * N as f64;

        let faces = space.md_range([NG..NG + N + 1, NG..NG + N + 1]);
        let solve = kernel!(|j, i| {
            (west[[j, i]], south[[j, i]]) = fluxes(&primitive, j, i, GAMMA, per_width);
        });
        parallel_for("fluxes", faces, solve)?;
        let update = kernel!(|j, i| {
            let inflow = (west[[j, i]] - west[[j, i + 1]]) + (south[[j, i]] - south[[j + 1, i]]);
            u[[j, i]] = u[[j, i]] + inflow * per_width;
        });
        parallel_for("update", cells(), update)?;
        remaining -= time_step;
        steps += 1;
    }
    Ok(steps)
}

fn main() -> Result<()> {
    let space = Space::auto()?;
    let mut u = Grid::zeros(&space, "u", [SIDE; 2])?;
    let at_rest = kernel!(|j, i| {
        let (density, pressure) = if i + j < SIDE {
            (1.0, 1.0)
        } else {
            (0.125, 0.1)
        };
        u[[j, i]] = State([density, 0.0, 0.0, pressure / (GAMMA - 1.0)]);
    });
    parallel_for("start", space.md_range([0..SIDE, 0..SIDE]), at_rest)?;
    let steps = evolve(&space, &mut u)?;
    println!("on {}, after {steps} steps:", space.name());

    // The contact between the gases moves at 0.93 and the shock at 1.75. So these two speeds lead
    // to either side of the contact, where the exact density, speed and pressure are as listed.
    let probes = [
        (0.45, [0.42632, 0.92745, 0.30313]),
        (1.35, [0.26557, 0.92745, 0.30313]),
    ];
    for (speed, exact) in probes {
        let cell = SIDE / 2 + (speed * END_TIME / SQRT_2 * N as f64) as usize;
        let [density, along_x, along_y, pressure] = u.get([cell, cell])?.primitive(GAMMA).0;
        let found = [density, along_x.hypot(along_y), pressure];
        println!("density, speed and pressure are {found:.4?}, and should be {exact:.4?}");
        for (found, exact) in found.into_iter().zip(exact) {
            assert!((found / exact - 1.0).abs() < 0.005, "that is too far off");
        }
    }
    Ok(())
}
