//! The workloads that this library was tuned on, as ordinary user code. `../peers/kokkos.cpp` is the peer.
//!
//! `cargo bench --bench yardstick -- [shift] [--odd] [--batch] [name…]` checks each result, then prints
//! `name median_microseconds`. Every large size is divided by 2^shift: use 0 on a GPU and 3 on a CPU,
//! which are the defaults. `--odd` moves the sizes off powers of two, and the vectors off alignment.
//! `--batch` puts the space in a batch. The rows that are there to show batches run only if named.

mod applications;
mod grids;
mod harness;
mod integers;
mod memory;
mod nbody;
mod overlap;
mod sequences;
mod sparse;
mod streams;
#[path = "../common/timing.rs"]
mod timing;

use harness::Bench;
use kokkos::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = Space::auto()?;
    let _batch = timing::batch_if_asked(&space);
    // Cargo passes `--bench`.
    let is_odd = std::env::args().any(|argument| argument == "--odd");
    let is_flag = |argument: &String| ["--batch", "--bench", "--odd"].contains(&&**argument);
    let mut arguments = std::env::args()
        .skip(1)
        .filter(|argument| !is_flag(argument))
        .peekable();
    let shift = match arguments.next_if(|argument| !argument.starts_with(char::is_alphabetic)) {
        Some(text) => text
            .parse()
            .ok()
            .filter(|&shift| shift <= 16)
            .ok_or("the shift is a number from 0 to 16")?,
        None if space.name() == "Threads" => 3,
        None => 0u32,
    };
    let size = |round: usize| {
        if is_odd {
            round - round / 16 - 1
        } else {
            round
        }
    };
    let (n, small, skew) = (size((1 << 28) >> shift), size(1024), usize::from(is_odd));
    println!("# {}, concurrency {}", space.name(), space.concurrency());
    let bench = &Bench::new(space, arguments.collect());
    bench.run("triad_f64", |row| streams::triad::<f64>(row, n, skew, 1))?;
    bench.run("triad_f32", |row| streams::triad::<f32>(row, n, skew, 1))?;
    bench.run("launch_batched", |row| {
        streams::triad::<f64>(row, small, skew, 1000)
    })?;
    bench.run("launch_and_fence", |row| {
        streams::triad::<f64>(row, small, skew, 1)
    })?;
    bench.run("dot_f64", |row| streams::dot(row, n, skew, 1))?;
    bench.run("dot_cached", |row| {
        streams::dot(row, size(1 << 18), skew, 100)
    })?;
    bench.run("dot_latency", |row| streams::dot(row, small, skew, 200))?;
    bench.run("minloc_f32", |row| streams::min_loc(row, n, skew))?;
    bench.run("scan_u32", |row| integers::scan(row, n, skew))?;
    bench.run("histogram_256", |row| integers::histogram(row, n / 8, skew))?;
    bench.run("sort_u32", |row| integers::copy_and_sort(row, n / 8, skew))?;
    let side = size((512.0 / f64::from(1 << shift).cbrt()).round() as usize);
    bench.run("stencil_3d", |row| grids::stencil(row, side))?;
    bench.run("relayout_2d", |row| grids::relayout(row, 16 * side + skew))?;
    bench.run("cg20_large", |row| {
        sparse::conjugate_gradients(row, side / 2, 1)
    })?;
    bench.run("cg20_small", |row| {
        sparse::conjugate_gradients(row, size(32), 5)
    })?;
    bench.run("nbody_f32", |row| {
        nbody::accelerations(row, size((1 << 17) >> shift))
    })?;
    bench.run("overlap_serial", overlap::in_turn)?;
    if bench.space.concurrency() >= 4 {
        bench.run("overlap_4", overlap::side_by_side)?;
    }
    bench.run("alloc_free_8mb", memory::allocate_and_free)?;
    bench.run("upload_pageable", |row| memory::upload(row, n / 8))?;
    bench.run("download_pageable", |row| memory::download(row, n / 8))?;
    bench.run("lattice_boltzmann", |row| {
        applications::lattice_boltzmann(row, 8 * side)
    })?;
    bench.run("lennard_jones", |row| {
        applications::lennard_jones(row, side / 4)
    })?;
    bench.run("spmv_teams", |row| {
        applications::sparse_product(row, n / 256)
    })?;
    bench.run_if_named("into_cg20_small", |row| {
        sparse::conjugate_gradients_into(row, size(32), 5)
    })?;
    bench.run_if_named("five_streams", |row| sequences::five_streams(row, n))?;
    bench.run_if_named("eight_stencils", |row| {
        sequences::eight_stencils(row, if shift > 0 { 2 * side } else { side })
    })?;
    Ok(bench.check_names()?)
}
