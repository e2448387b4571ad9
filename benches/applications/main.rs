//! Three applications, written as a new user would. `../peers/applications.cpp` is the peer.
//!
//! `cargo bench --bench applications -- [--tiny] [--batch]` prints `name microseconds_a_step` and `# name checksum`.
//!
//! They stand for code that nobody tuned, so their kernels and marked functions stay as they were first
//! written. To make a row faster, change the library: add no `inline`, `#[contract]` or tiles here, and
//! rearrange nothing.

mod euler;
mod geometry;
#[path = "../../examples/euler/hydro.rs"]
mod hydro;
mod lattice;
mod md;
mod multigrid;
#[path = "../common/suite.rs"]
mod suite;
#[path = "../common/timing.rs"]
mod timing;

use kokkos::Result;
use kokkos::prelude::*;
use suite::Scale;

const SAMPLES: usize = 5;

/// The problem sizes, which the peer repeats. Each is a count of cells along an edge.
struct Sizes {
    euler: usize,
    euler_small: usize,
    md: usize,
    multigrid: usize,
    multigrid_small: usize,
}

impl Sizes {
    fn at(scale: Scale) -> Self {
        match scale {
            Scale::Gpu => Self {
                euler: 2000,
                euler_small: 128,
                md: 40,
                multigrid: 256,
                multigrid_small: 32,
            },
            Scale::Cpu => Self {
                euler: 1000,
                euler_small: 128,
                md: 24,
                multigrid: 128,
                multigrid_small: 32,
            },
            // A melt of fewer than six cells would have under three bins an edge, and count pairs twice.
            Scale::Tiny => Self {
                euler: 50,
                euler_small: 16,
                md: 6,
                multigrid: 16,
                multigrid_small: 4,
            },
        }
    }
}

/// Prints the median time of a step. Each sample is `steps` steps and one fence.
fn time(space: &Space, name: &str, steps: usize, step: impl FnMut() -> Result<()>) -> Result<()> {
    timing::print_time(name, timing::median(space, SAMPLES, steps, step)?);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let _batch = timing::batch_if_asked(space);
    let sizes = Sizes::at(Scale::from_arguments(space)?);
    euler::run::<f64>(space, "euler_f64", sizes.euler, 5)?;
    euler::run::<f32>(space, "euler_f32", sizes.euler, 5)?;
    euler::run::<f64>(space, "euler_small", sizes.euler_small, 50)?;
    md::run(space, "md_full", sizes.md, md::Kind::Full)?;
    md::run(space, "md_half", sizes.md, md::Kind::Half)?;
    multigrid::run(space, "multigrid_large", sizes.multigrid, 2)?;
    multigrid::run(space, "multigrid_small", sizes.multigrid_small, 20)?;
    Ok(())
}
