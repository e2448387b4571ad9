//! Solves A·x = A·1 by conjugate gradients with a Jacobi preconditioner.
//!
//! `cargo run --release --example cg -- [FILE.mtx]`. With no file, A is a 3-D Poisson problem. The
//! iteration count and every digit of the residual are the same on any number of threads and on a GPU.

mod matrix;
mod matrix_market;
mod solver;

use kokkos::prelude::*;
use matrix::Matrix;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str =
    "usage: cg [FILE.mtx], a symmetric positive definite matrix in Matrix Market form";
const POISSON_SIDE: u32 = 64;

fn main() -> ExitCode {
    run().map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("cg: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<(), Box<dyn Error>> {
    let (name, matrix) = match &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] {
        [] => (
            format!("3-D Poisson, {POISSON_SIDE} points a side"),
            Matrix::poisson(POISSON_SIDE),
        ),
        [flag] if flag.as_os_str() == "--help" || flag.as_os_str() == "-h" => {
            println!("{USAGE}");
            return Ok(());
        }
        [path] => {
            let matrix = matrix_market::read_file(path)
                .map_err(|problem| format!("{}: {problem}", path.display()))?;
            (path.display().to_string(), matrix)
        }
        _ => return Err(USAGE.into()),
    };
    let space = Space::auto()?;
    println!("space: {} ({} at once)", space.name(), space.concurrency());
    println!(
        "matrix: {name} ({} rows, {} non-zeros)",
        matrix.rows(),
        matrix.values.len()
    );

    let start = Instant::now();
    let solution = solver::solve(&space, &matrix)?;
    let elapsed = start.elapsed();
    println!("iterations: {}", solution.iterations);
    println!("residual: {:e}", solution.residual);
    println!("largest error in x: {:.1e}", solution.largest_error);
    println!("time: {:.3} ms", elapsed.as_secs_f64() * 1e3);
    Ok(())
}
