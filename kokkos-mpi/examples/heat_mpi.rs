//! Heat spreads over a plate that ranks share. Its checksum does not depend on how many they are, or on the back end.
//!
//! `cargo build --release -p kokkos-mpi --example heat_mpi`, then `mpirun -n 4 target/release/examples/heat_mpi [SIDE [STEPS]]`

use kokkos::Result;
use kokkos::prelude::*;
use kokkos_mpi::mpi::{self, Threading};
use kokkos_mpi::{Communicator, Decomposition, Grid};
use std::ops::Range;
use std::process::ExitCode;
use std::time::Instant;

fn diffuse(
    space: &Space,
    cells: [Range<usize>; 2],
    next: &mut ViewRef<f64, 2>,
    u: &ViewRef<f64, 2>,
) -> Result<()> {
    let average = kernel!(|i, j| {
        next[[i, j]] =
            0.2 * (u[[i, j]] + u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    });
    parallel_for("diffuse", space.md_range(cells), average)
}

fn simulate(world: &Communicator, side: usize, steps: usize) -> Result<()> {
    // The plate is rolled into a tube, whose two rims are held at zero.
    let grid = Grid::new(
        world,
        Decomposition::new([side; 2])
            .periodic([false, true])
            .faces_only(),
    )?;
    let space = world.local_space()?;
    let [interior] = partition_space(&space, [1])?;
    let (mut u, mut next) = (
        View::zeros(&space, "u", grid.extents())?,
        View::zeros(&space, "next", grid.extents())?,
    );
    let [top, left] = grid.owned().map(|cells| cells.start);
    let stripes =
        kernel!(|i, j| u[[i, j]] = (((top + i - 1) / 32 + (left + j - 1) / 48) % 3) as f64 * 50.0);
    parallel_for("start", space.md_range(grid.inner()), stripes)?;

    let start = Instant::now();
    for _ in 0..steps {
        grid.exchange(&space, &mut u)?;
        // The interior reads no ghost, so it runs while they travel. The boundary waits for them.
        diffuse(&interior, grid.interior(), &mut next, &u)?;
        grid.boundary()
            .into_iter()
            .try_for_each(|cells| diffuse(&space, cells, &mut next, &u))?;
        std::mem::swap(&mut u, &mut next);
    }
    // Integers that wrap add up to the same in any order. Floats would depend on where the plate is cut.
    let weighted = kernel!(|i, j| (
        u[[i, j]]
            .to_bits()
            .wrapping_mul(2 * ((top + i - 1) * side + left + j - 1) as u64 + 1),
        u[[i, j]]
    ));
    let (checksum, hottest) = parallel_reduce(
        "checksum",
        space.md_range(grid.inner()),
        (Sum, Max),
        weighted,
    )?;
    let (checksum, hottest) = (
        world.all_reduce(Sum, checksum)?,
        world.all_reduce(Max, hottest)?,
    );
    if world.rank() == 0 {
        println!(
            "space: {} ({} at once), on {:?} ranks",
            space.name(),
            space.concurrency(),
            grid.ranks()
        );
        println!(
            "hottest: {hottest}\nchecksum: {checksum:016x}\ntime: {:.3} s",
            start.elapsed().as_secs_f64()
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let numbers: Option<Vec<usize>> = std::env::args_os()
        .skip(1)
        .map(|text| text.to_str()?.parse().ok())
        .collect();
    let (side, steps) = match numbers.as_deref() {
        Some([]) => (1001, 500),
        Some(&[side]) => (side, 500),
        Some(&[side, steps]) => (side, steps),
        _ => {
            eprintln!("usage: heat_mpi [SIDE [STEPS]]");
            return ExitCode::from(2);
        }
    };
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts only here");
    if let Err(error) =
        Communicator::new(&universe.world()).and_then(|world| simulate(&world, side, steps))
    {
        eprintln!("error: {error}");
        // Finalising would wait for ranks that may be waiting for this one.
        mpi::traits::Communicator::abort(&universe.world(), 1);
    }
    ExitCode::SUCCESS
}
