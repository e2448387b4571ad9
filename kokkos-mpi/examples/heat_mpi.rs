//! Heat spreads over a plate that ranks share. Its checksum does not depend on how many they are, or
//! on the back end.
//!
//! ```sh
//! cargo build --release -p kokkos-mpi --example heat_mpi
//! mpirun -n 4 --bind-to none target/release/examples/heat_mpi [SIDE [STEPS [CHECKPOINT]]]
//! ```
//!
//! Given a folder for a checkpoint, the ranks save there together, and a later run resumes from it on
//! any number of ranks.

use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, Transfer};
use kokkos_mpi::mpi::{self, Threading};
use kokkos_mpi::{Communicator, Decomposition, Grid};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

const STEPS_PER_SAVE: usize = 250;

struct Settings {
    side: usize,
    steps: usize,
    checkpoint: Option<PathBuf>,
}

/// This rank's part of the plate.
struct Plate<'a> {
    world: &'a Communicator,
    space: Space,
    /// A second instance, on which the interior runs while the ghosts travel.
    interior: Space,
    side: usize,
    grid: Grid<2>,
    u: View<f64, 2>,
    next: View<f64, 2>,
}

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

impl<'a> Plate<'a> {
    /// A plate with warm stripes. It is rolled into a tube, whose two rims are held at zero.
    fn new(world: &'a Communicator, side: usize) -> Result<Self> {
        let tube = Decomposition::new([side; 2]).periodic([false, true]);
        let grid = Grid::new(world, tube.faces_only())?;
        let space = world.local_space()?;
        let [interior] = partition_space(&space, [1])?;
        let mut u = View::zeros(&space, "u", grid.extents())?;
        let next = View::zeros(&space, "next", grid.extents())?;

        let [top, left] = grid.owned().map(|cells| cells.start);
        let stripes = kernel!(|i, j| {
            let stripe = (top + i - 1) / 32 + (left + j - 1) / 48;
            u[[i, j]] = (stripe % 3) as f64 * 50.0;
        });
        parallel_for("start", space.md_range(grid.inner()), stripes)?;
        Ok(Self {
            world,
            space,
            interior,
            side,
            grid,
            u,
            next,
        })
    }

    /// Where this rank's first cell is in the whole plate.
    fn first(&self) -> [usize; 2] {
        self.grid.owned().map(|cells| cells.start)
    }

    fn step(&mut self) -> Result<()> {
        self.grid.exchange(&self.space, &mut self.u)?;
        // The interior reads no ghost, so it runs while they travel. The boundary waits for them.
        diffuse(
            &self.interior,
            self.grid.interior(),
            &mut self.next,
            &self.u,
        )?;
        for cells in self.grid.boundary() {
            diffuse(&self.space, cells, &mut self.next, &self.u)?;
        }
        std::mem::swap(&mut self.u, &mut self.next);
        Ok(())
    }

    /// Queues a save of the whole plate, to which this rank gives its cells without their ghosts.
    fn save(&self, path: &Path, step: usize) -> Result<Transfer> {
        Checkpoint::new(path)
            .attribute("", "step", step)?
            .zeros::<f64>(
                "temperature",
                &[self.side; 2],
                &ArrayOptions::new().axes(["y", "x"]),
            )?
            .region_from_subview(
                "temperature",
                self.first(),
                self.u.slice(self.grid.inner())?,
            )?
            .save_together(self.world, &self.space)
    }

    /// Loads this rank's cells from the last save, and gives its step, or 0 if there is none.
    fn resume(&mut self, path: &Path) -> Result<usize, Box<dyn std::error::Error>> {
        let Some(store) = Store::open_if_exists(path)? else {
            return Ok(0);
        };
        let step = store
            .attributes("")?
            .get("step")
            .and_then(|step| step.as_u64());
        let step = step.ok_or("the checkpoint has no step")?;
        let shape = store.info("temperature")?.shape;
        if shape != [self.side; 2] {
            return Err(format!("the checkpoint has a plate of {shape:?}; give that side").into());
        }
        let first = self.first();
        let mut own = self.u.slice_mut(self.grid.inner())?;
        store
            .read_region(&self.space, "temperature", first, &mut own)?
            .wait()?;
        Ok(step as usize)
    }

    /// The checksum and the highest temperature of the whole plate.
    fn summary(&self) -> Result<(u64, f64)> {
        let [top, left] = self.first();
        let side = self.side;
        let u = &self.u;
        // Integers that wrap add up to the same in any order. Floats would depend on where the plate
        // is cut.
        let weighted = kernel!(|i, j| {
            let position = (top + i - 1) * side + left + j - 1;
            (
                u[[i, j]].to_bits().wrapping_mul(2 * position as u64 + 1),
                u[[i, j]],
            )
        });
        let cells = self.space.md_range(self.grid.inner());
        let (checksum, hottest) = parallel_reduce("checksum", cells, (Sum, Max), weighted)?;
        Ok((
            self.world.all_reduce(Sum, checksum)?,
            self.world.all_reduce(Max, hottest)?,
        ))
    }
}

fn simulate(world: &Communicator, settings: &Settings) -> Result<(), Box<dyn std::error::Error>> {
    let mut plate = Plate::new(world, settings.side)?;
    let resumed = match &settings.checkpoint {
        Some(path) => plate.resume(path)?,
        None => 0,
    };
    let start = Instant::now();
    for done in resumed + 1..=settings.steps {
        plate.step()?;
        if let Some(path) = &settings.checkpoint
            && (done % STEPS_PER_SAVE == 0 || done == settings.steps)
        {
            plate.save(path, done)?;
        }
    }
    // This waits for the saves too, and reports one that has failed.
    plate.space.fence()?;
    let (checksum, hottest) = plate.summary()?;

    if world.rank() == 0 {
        let name = plate.space.name();
        let concurrency = plate.space.concurrency();
        println!(
            "space: {name} ({concurrency} at once), on {:?} ranks",
            plate.grid.ranks()
        );
        if resumed > 0 {
            println!("resumed at step {resumed}");
        }
        println!("hottest: {hottest}");
        println!("checksum: {checksum:016x}");
        println!("time: {:.3} s", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn parse(arguments: &[OsString]) -> Option<Settings> {
    let number = |position: usize, default: usize| match arguments.get(position) {
        Some(text) => text.to_str()?.parse().ok(),
        None => Some(default),
    };
    if arguments.len() > 3 {
        return None;
    }
    Some(Settings {
        side: number(0, 1001)?,
        steps: number(1, 500)?,
        checkpoint: arguments.get(2).map(PathBuf::from),
    })
}

fn main() -> ExitCode {
    let Some(settings) = parse(&Vec::from_iter(std::env::args_os().skip(1))) else {
        eprintln!("usage: heat_mpi [SIDE [STEPS [CHECKPOINT]]]");
        return ExitCode::from(2);
    };
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts only here");
    let outcome = match Communicator::new(&universe.world()) {
        Ok(world) => simulate(&world, &settings),
        Err(error) => Err(error.into()),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        // Finalising would wait for ranks that may be waiting for this one.
        mpi::traits::Communicator::abort(&universe.world(), 1);
    }
    ExitCode::SUCCESS
}
