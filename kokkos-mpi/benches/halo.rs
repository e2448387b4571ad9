//! Microseconds for a step of a 3-D stencil with SIDE³ cells on each rank, and for its parts: `mpirun -n N halo [SIDE]`.

use kokkos::Result;
use kokkos::prelude::*;
use kokkos_mpi::mpi::{self, Threading};
use kokkos_mpi::{Communicator, Decomposition, Grid};
use std::ops::Range;
use std::time::Instant;

const STEPS: usize = 10;
const ROUNDS: usize = 5;

fn diffuse(
    space: &Space,
    cells: [Range<usize>; 3],
    next: &mut ViewRef<f64, 3>,
    u: &ViewRef<f64, 3>,
) -> Result<()> {
    let average = kernel!(|i, j, k| {
        let across = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
        next[[i, j, k]] =
            0.25 * u[[i, j, k]] + 0.125 * (across + u[[i, j, k - 1]] + u[[i, j, k + 1]]);
    });
    parallel_for("diffuse", space.md_range(cells), average)
}

fn main() -> Result<()> {
    let side = std::env::args()
        .skip(1)
        .find_map(|text| text.parse().ok())
        .unwrap_or(128);
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts only here");
    let world = Communicator::new(&universe.world())?;
    // The last axis stays whole, so that no face is made of single elements.
    let divide = |cells| {
        Grid::new(
            &world,
            Decomposition::new(cells)
                .ranks([0, 0, 1])
                .periodic([true, true, false])
                .faces_only(),
        )
    };
    let cells = divide([side * world.size(); 3])?
        .ranks()
        .map(|ranks| ranks * side);
    let (grid, space) = (divide(cells)?, world.local_space()?);
    let [other] = partition_space(&space, [1])?;
    let (mut u, mut next) = (
        View::zeros(&space, "u", grid.extents())?,
        View::zeros(&space, "next", grid.extents())?,
    );
    [&mut u, &mut next]
        .into_iter()
        .try_for_each(|view| fill(&space, view, 1.0))?;

    let mut rows = ["compute", "exchange", "in_turn", "overlapped"].map(|name| (name, Vec::new()));
    for round in 0..ROUNDS * rows.len() {
        let (name, times) = &mut rows[round % 4];
        let start = world.all_reduce(All, true).map(|_| Instant::now())?;
        for _ in 0..STEPS {
            let exchange = (*name != "compute")
                .then(|| grid.exchange(&space, &mut u))
                .transpose()?;
            if *name == "overlapped" {
                diffuse(&other, grid.interior(), &mut next, &u)?;
                grid.boundary()
                    .into_iter()
                    .try_for_each(|cells| diffuse(&space, cells, &mut next, &u))?;
            } else {
                exchange.iter().try_for_each(|exchange| exchange.wait())?;
                (*name != "exchange")
                    .then(|| diffuse(&space, grid.inner(), &mut next, &u))
                    .transpose()?;
            }
            std::mem::swap(&mut u, &mut next);
        }
        space.fence().and(other.fence())?;
        times.push(world.all_reduce(Max, start.elapsed().as_secs_f64() * 1e6 / STEPS as f64)?);
    }
    assert!(parallel_reduce(
        "check",
        space.md_range(grid.inner()),
        All,
        kernel!(|i, j, k| u[[i, j, k]] == 1.0)
    )?);
    for (name, times) in rows.iter_mut().filter(|_| world.rank() == 0) {
        times.sort_by(f64::total_cmp);
        println!("{name:<12} {:>12.1}", times[ROUNDS / 2]);
    }
    Ok(())
}
