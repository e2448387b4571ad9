//! All ranks save one array together, as `peers/tensorstore_together.py` has processes do.
//!
//! Run it under `mpirun`. The argument is the array's size in MiB, and times are in microseconds.
//! Each rank has a square or a strip of it. Those are whole chunks in the rows `aligned`, and cut
//! through chunks in the rows `unaligned`.

use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use kokkos_mpi::mpi::{self, Threading};
use kokkos_mpi::{Communicator, Decomposition, Grid};
use std::path::Path;
use std::time::Instant;

const COLUMNS: usize = 8192;
const SAMPLES: usize = 3;

/// The median time of saves that each replace the one before.
fn measure(
    world: &Communicator,
    rows: usize,
    path: &Path,
    options: &ArrayOptions,
) -> kokkos::Result<f64> {
    let space = world.local_space()?;
    let per_axis = world.size().isqrt();
    let grid = Grid::new(
        world,
        Decomposition::new([rows, COLUMNS])
            .ranks([0, per_axis])
            .halo([0, 0]),
    )?;
    let first @ [top, left] = grid.owned().map(|cells| cells.start);
    let mut field = View::<f64, 2>::zeros(&space, "field", grid.extents())?;
    let smooth = kernel!(|i, j| field[[i, j]] = (((top + i) * (left + j)) % 100_003) as f64 / 64.0);
    parallel_for("field", space.md_range(grid.inner()), smooth)?;
    space.fence()?;

    let mut times = Vec::new();
    for _ in 0..=SAMPLES {
        world.all_reduce(All, true)?;
        let start = Instant::now();
        let checkpoint = Checkpoint::new(path).zeros::<f64>("u", &[rows, COLUMNS], options)?;
        checkpoint
            .region("u", first, &field)?
            .save_together(world, &space)?
            .wait()?;
        times.push(world.all_reduce(Max, start.elapsed().as_secs_f64() * 1e6)?);
    }

    let mut loaded = View::zeros_like(&space, "loaded", &field)?;
    Store::open(path)?.read_region(&space, "u", first, &mut loaded)?;
    let is_same = kernel!(|i, j| loaded[[i, j]] == field[[i, j]]);
    assert!(world.all_reduce(
        All,
        parallel_reduce("check", space.md_range(grid.inner()), All, is_same)?
    )?);

    // The first save only warms up.
    times[1..].sort_by(f64::total_cmp);
    Ok(times[1 + SAMPLES / 2])
}

fn main() -> kokkos::Result<()> {
    let mebibytes = std::env::args()
        .find_map(|text| text.parse().ok())
        .unwrap_or(1024usize);
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts once");
    let world = Communicator::new(&universe.world())?;
    let process = world.all_gather(std::process::id())?[0];
    let folder = std::env::temp_dir().join(format!("kokkos-together-{process}"));

    let aligned = ArrayOptions::new().chunks([512, 1024]);
    let unaligned = ArrayOptions::new().chunks([64, COLUMNS]);
    for (name, options) in [
        ("aligned_raw", aligned.clone()),
        ("aligned_zstd", aligned.zstd(1)),
        ("unaligned_raw", unaligned.clone()),
        ("unaligned_zstd", unaligned.zstd(1)),
    ] {
        let time = measure(
            &world,
            (mebibytes << 20) / 8 / COLUMNS,
            &folder.join(name),
            &options,
        )?;
        if world.rank() == 0 {
            println!("{name:<24} {time:>12.2}");
            std::fs::remove_dir_all(&folder)?;
        }
    }
    Ok(())
}
