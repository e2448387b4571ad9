//! Flow along a channel, driven by a constant force, on a D2Q9 lattice. It settles into Poiseuille's parabola.
//!
//! `cargo run --release --example lattice_boltzmann -- [PICTURE.png]`

use indicatif::ProgressIterator;
use kokkos::prelude::*;
use std::error::Error;
use std::path::{Path, PathBuf};

const HEIGHT: usize = 48;
/// The channel's ends are joined.
const LENGTH: usize = 128;
const STEPS: usize = 20_000;
const RELAXATION_TIME: f64 = 0.9;
const VISCOSITY: f64 = (RELAXATION_TIME - 0.5) / 3.0;
const FORCE: f64 = 1e-5;

/// Each direction as `[y, x]`. Direction `8 - q` is opposite to `q`.
const DIRECTIONS: [[isize; 2]; 9] = [
    [-1, -1],
    [-1, 0],
    [-1, 1],
    [0, -1],
    [0, 0],
    [0, 1],
    [1, -1],
    [1, 0],
    [1, 1],
];
const WEIGHTS: [f64; 9] = [
    1. / 36.,
    1. / 9.,
    1. / 36.,
    1. / 9.,
    4. / 9.,
    1. / 9.,
    1. / 36.,
    1. / 9.,
    1. / 36.,
];

/// The populations that stream into a cell. Those that would come from a wall bounce back.
#[kokkos::function]
fn arriving(f: &Span<'_, f64, 3>, y: usize, x: usize) -> [f64; 9] {
    std::array::from_fn(|q| {
        let [from_y, from_x] = [
            y.wrapping_add_signed(-DIRECTIONS[q][0]),
            (x + LENGTH).wrapping_add_signed(-DIRECTIONS[q][1]),
        ];
        if from_y < HEIGHT {
            f[[q, from_y, from_x % LENGTH]]
        } else {
            f[[8 - q, y, x]]
        }
    })
}

/// The density, and the velocity as `[y, x]`.
#[kokkos::function]
fn moments(cell: [f64; 9]) -> (f64, [f64; 2]) {
    let (mut density, mut momentum) = (0.0, [0.0, FORCE / 2.0]);
    for q in 0..9 {
        density += cell[q];
        momentum = [0, 1].map(|axis| momentum[axis] + cell[q] * DIRECTIONS[q][axis] as f64);
    }
    (density, momentum.map(|part| part / density))
}

/// Runs the flow, and gives the speed along the channel in each cell.
fn simulate(space: &Space) -> kokkos::Result<View<f64, 2>> {
    let cells = || space.md_range([0..HEIGHT, 0..LENGTH]);
    let mut f = View::<f64, 3>::zeros(space, "f", [9, HEIGHT, LENGTH])?;
    let mut next = View::<f64, 3>::zeros(space, "next", [9, HEIGHT, LENGTH])?;
    parallel_for(
        "rest",
        space.md_range([0..9, 0..HEIGHT, 0..LENGTH]),
        kernel!(|q, y, x| f[[q, y, x]] = WEIGHTS[q]),
    )?;
    for _ in (0..STEPS).progress() {
        let step = kernel!(|y, x| {
            let cell = arriving(&f, y, x);
            let (density, [v, u]) = moments(cell);
            for q in 0..9 {
                let [cy, cx] = DIRECTIONS[q].map(|step| step as f64);
                let along = cy * v + cx * u;
                let equilibrium =
                    density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
                let push =
                    (1.0 - 0.5 / RELAXATION_TIME) * (3.0 * (cx - u) + 9.0 * along * cx) * FORCE;
                next[[q, y, x]] = cell[q]
                    + (WEIGHTS[q] * equilibrium - cell[q]) / RELAXATION_TIME
                    + WEIGHTS[q] * push;
            }
        });
        parallel_for("stream and collide", cells(), step)?;
        std::mem::swap(&mut f, &mut next);
    }
    let mut speed = View::zeros(space, "speed", [HEIGHT, LENGTH])?;
    parallel_for(
        "speed",
        cells(),
        kernel!(|y, x| speed[[y, x]] = moments(arriving(&f, y, x)).1[1]),
    )?;
    Ok(speed)
}

/// Draws `speed` from dark blue at rest to yellow at `peak`.
fn draw(path: &Path, speed: &ViewRef<f64, 2>, peak: f64) -> Result<(), Box<dyn Error>> {
    const ZOOM: usize = 6;
    let (speed, [width, height]) = (speed.to_host()?, [LENGTH * ZOOM, HEIGHT * ZOOM]);
    let colour = |pixel: usize| {
        let share = speed[[pixel / width / ZOOM, pixel % width / ZOOM]] / peak;
        [
            255.0 * share * share,
            30.0 + 200.0 * share,
            110.0 - 70.0 * share,
        ]
        .map(|channel| channel as u8)
    };
    let mut picture = png::Encoder::new(std::fs::File::create(path)?, width as u32, height as u32);
    picture.set_color(png::ColorType::Rgb);
    let mut writer = picture.write_header()?;
    writer.write_image_data(&Vec::from_iter((0..width * height).flat_map(colour)))?;
    Ok(writer.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).map_or_else(
        || std::env::temp_dir().join("lattice_boltzmann.png"),
        PathBuf::from,
    );
    let space = Space::auto()?;
    let speed = simulate(&space)?;

    // The walls are half a cell beyond the outer cells.
    let poiseuille = device_fn!(|y: f64| FORCE / (2.0 * VISCOSITY) * y * (HEIGHT as f64 - y));
    let peak = poiseuille.call((HEIGHT as f64 / 2.0,));
    let off = kernel!(|y, x| (speed[[y, x]] - poiseuille.call((y as f64 + 0.5,))).abs() / peak);
    let error = parallel_reduce("error", space.md_range([0..HEIGHT, 0..LENGTH]), Max, off)?;
    println!(
        "on {}: the profile is within {error:.1e} of Poiseuille's, whose peak is {peak:.5}",
        space.name()
    );
    assert!(error < 1e-3, "the flow has not settled into the parabola");
    draw(&path, &speed, peak)
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("drew the flow in {}", path.display());
    Ok(())
}
