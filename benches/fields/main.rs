//! Ten kernels from ten fields of science. `../peers/fields.cpp` is the peer.
//!
//! `cargo bench --bench fields -- [--tiny] [--batch]` prints `name median_microseconds` and
//! `# name checksum`.
//!
//! These kernels were written from the user's documentation alone, and stand for a
//! newcomer's code. To make a row faster, change the library: add no `inline`,
//! `#[contract]` or tiles here, and rearrange nothing.

mod alignment;
mod bilateral;
mod dslash;
mod harness;
mod ising;
mod kessler;
mod kmeans;
mod qubits;
mod softmax;
#[path = "../common/suite.rs"]
mod suite;
#[path = "../common/timing.rs"]
mod timing;
mod tomography;
mod triangles;

use kokkos::prelude::*;
use suite::Scale;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let _batch = timing::batch_if_asked(space);
    let scale = Scale::from_arguments(space)?;

    // The peer repeats these problem sizes.
    let size = |gpu: usize, cpu: usize, tiny: usize| match scale {
        Scale::Gpu => gpu,
        Scale::Cpu => cpu,
        Scale::Tiny => tiny,
    };
    bilateral::run(space, size(4000, 720, 50))?;
    softmax::run(space, size(100_000, 8000, 20))?;
    alignment::run(space, size(200_000, 10_000, 50))?;
    dslash::run(space, size(32, 24, 6))?;
    kessler::run(space, size(400_000, 15_000, 50))?;
    triangles::run(space, size(1_000_000, 100_000, 2000))?;
    tomography::run(space, size(256, 88, 12))?;
    qubits::run(space, size(25, 22, 10))?;
    kmeans::run(space, size(1_000_000, 100_000, 1000))?;
    ising::run(space, size(12_000, 4000, 60))?;
    Ok(())
}
