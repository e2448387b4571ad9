//! Everyday kernels, as a scientist would write them. `../peers/everyday.cpp` is the peer.
//!
//! `cargo bench --bench everyday -- [--tiny] [--batch]` prints `name median_microseconds` and `# name checksum`.
//!
//! These kernels stand for code that nobody tuned, so their bodies stay as they were first written. To make
//! a row faster, change the library: add no `inline`, `#[contract]` or tiles here, and rearrange nothing.

mod cells;
mod cubes;
mod harness;
mod planes;
mod products;
mod steps;
#[path = "../common/suite.rs"]
mod suite;
#[path = "../common/timing.rs"]
mod timing;
mod vectors;

use kokkos::prelude::*;
use suite::Scale;

/// The problem sizes, which the peer repeats.
struct Sizes {
    vector_len: usize,
    plane_side: usize,
    cube_side: usize,
    matrix_side: usize,
    small_side: usize,
}

impl Sizes {
    fn at(scale: Scale) -> Self {
        match scale {
            Scale::Gpu => Self {
                vector_len: 30_000_000,
                plane_side: 6000,
                cube_side: 400,
                matrix_side: 2000,
                small_side: 256,
            },
            Scale::Cpu => Self {
                vector_len: 4_000_000,
                plane_side: 3000,
                cube_side: 200,
                matrix_side: 500,
                small_side: 256,
            },
            Scale::Tiny => Self {
                vector_len: 40_000,
                plane_side: 200,
                cube_side: 30,
                matrix_side: 50,
                small_side: 32,
            },
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let _batch = timing::batch_if_asked(space);
    let sizes = Sizes::at(Scale::from_arguments(space)?);
    vectors::run(space, sizes.vector_len)?;
    planes::run(space, sizes.plane_side)?;
    cells::run(space, sizes.plane_side / 2)?;
    cubes::run(space, sizes.cube_side)?;
    products::run(space, sizes.matrix_side, sizes.vector_len / 512)?;
    steps::run(space, sizes.small_side)?;
    Ok(())
}
