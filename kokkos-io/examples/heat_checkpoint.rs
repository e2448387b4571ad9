//! Heat spreads over a plate, and is saved while it does. Stop the program at any moment and run it again: it
//! resumes from DIR, and prints the same checksum.
//!
//! In Python, `xarray.open_zarr("DIR/heat.zarr", consolidated=False).temperature.plot()` shows it.

use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, Transfer};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const SIDE: usize = 1024;
const STEPS: u64 = 10_000;
const STEPS_PER_SAVE: u64 = 1000;

fn step(space: &Space, next: &mut ViewRef<f64, 2>, u: &ViewRef<f64, 2>) -> Result<()> {
    let diffuse = kernel!(|i, j| {
        next[[i, j]] =
            0.2 * (u[[i, j]] + u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    });
    parallel_for(
        "diffuse",
        space.md_range([1..SIDE - 1, 1..SIDE - 1]),
        diffuse,
    )
}

/// Loads the last save into `u` and gives its step, or else sets the start.
fn resume(space: &Space, path: &Path, u: &mut ViewRef<f64, 2>) -> Result<u64> {
    if let Some(store) = Store::open_if_exists(path)?
        && let Some(step) = store
            .attributes("")?
            .get("step")
            .and_then(|step| step.as_u64())
    {
        store.read(space, "temperature", u)?.wait()?;
        println!("resumed at step {step}");
        return Ok(step);
    }
    let stripes = kernel!(|i, j| u[[i, j]] = 20.0 + ((i / 64 + j / 128) % 3) as f64 * 40.0);
    parallel_for("start", space.md_range([0..SIDE, 0..SIDE]), stripes).map(|()| 0)
}

fn checksum(space: &Space, u: &ViewRef<f64, 2>) -> Result<u64> {
    let weighted = kernel!(|i, j| u[[i, j]]
        .to_bits()
        .wrapping_mul(2 * (i * SIDE + j) as u64 + 1));
    parallel_reduce(
        "checksum",
        space.md_range([0..SIDE, 0..SIDE]),
        Sum,
        weighted,
    )
}

fn simulate(path: &Path, steps: u64) -> Result<()> {
    let space = Space::auto()?;
    let mut u = View::zeros(&space, "u", [SIDE; 2])?;
    let mut next = View::zeros(&space, "next", [SIDE; 2])?;
    println!("space: {}\ncheckpoint: {}", space.name(), path.display());
    let first = resume(&space, path, &mut u)?;
    let mut saving: Option<Transfer> = None;
    deep_copy(&space, &mut next, &u)?;
    for done in first + 1..=steps {
        step(&space, &mut next, &u)?;
        std::mem::swap(&mut u, &mut next);
        if done % STEPS_PER_SAVE == 0 || done == steps {
            // The previous save has had a thousand steps in which to drain.
            saving.iter().try_for_each(Transfer::wait)?;
            let options = ArrayOptions::new().axes(["y", "x"]).chunks([128, SIDE]);
            let checkpoint = Checkpoint::new(path).attribute("", "step", done)?.array(
                "temperature",
                &u,
                &options,
            )?;
            saving = Some(checkpoint.save(&space)?);
            println!("saving step {done}");
        }
    }
    println!(
        "steps: {}\nchecksum: {:016x}",
        steps.max(first),
        checksum(&space, &u)?
    );
    space.fence()
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let steps = arguments
        .get(1)
        .map_or(Some(STEPS), |steps| steps.to_str()?.parse().ok());
    let folder = arguments
        .first()
        .filter(|folder| arguments.len() <= 2 && !folder.to_string_lossy().starts_with('-'));
    let Some((folder, steps)) = folder.zip(steps) else {
        eprintln!("usage: heat_checkpoint DIR [STEPS]");
        return ExitCode::from(2);
    };
    simulate(&PathBuf::from(folder).join("heat.zarr"), steps).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
