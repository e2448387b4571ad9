//! One kernel for each of the common parts of Rust.

use crate::recorder::{N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;

#[kokkos::function]
fn slope(x: &Span<f64>, i: usize) -> f64 {
    x[i + 1] - x[i]
}

pub(crate) fn helper(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| y[i] = slope(&x, i));
    parallel_for("helper", space.range(0..N - 1), kernel)
}

#[derive(Clone, Copy, Element)]
struct Particle {
    position: f32,
    velocity: f32,
}

#[derive(Clone, Copy, Capture)]
struct Step {
    dt: f32,
    gravity: f32,
}

pub(crate) fn struct_elements(space: &Recorder) -> Result<()> {
    let mut particles = space.view::<Particle, 1>()?;
    let step = Step {
        dt: 0.1,
        gravity: -9.8,
    };
    let kernel = kernel!(|i| {
        particles[i].velocity += step.gravity * step.dt;
        particles[i].position += particles[i].velocity * step.dt;
    });
    parallel_for("struct_elements", space.range(0..N), kernel)
}

/// Stores to the parts of an element become one, which a warp makes together.
pub(crate) fn large_elements(space: &Recorder) -> Result<()> {
    let mut states = space.view::<[f64; 6], 1>()?;
    let kernel = kernel!(|i| for d in 0..3 {
        states[i][d] += states[i][d + 3];
    });
    parallel_for("large_elements", space.range(0..N), kernel)
}

#[derive(Clone, Copy, Capture)]
enum Source {
    Off,
    Constant(f64),
    Ramp { slope: f64 },
}

pub(crate) fn enum_match(space: &Recorder) -> Result<()> {
    let mut y = space.view::<f64, 1>()?;
    let sources = [
        Source::Off,
        Source::Constant(1.0),
        Source::Ramp { slope: 2.0 },
    ];
    let kernel = kernel!(|i| {
        y[i] = match sources[i % 3] {
            Source::Off => 0.0,
            Source::Constant(level) => level,
            Source::Ramp { slope } if i > 4 => slope * i as f64,
            Source::Ramp { .. } => 1.0,
        };
    });
    parallel_for("enum_match", space.range(0..N), kernel)
}

#[kokkos::function]
fn root_before(x: &Span<f64>, i: usize) -> Option<f64> {
    let value = x[i.checked_sub(1)?];
    if value < 0.0 {
        None
    } else {
        Some(value.sqrt())
    }
}

pub(crate) fn option(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| y[i] = root_before(&x, i).unwrap_or(0.0));
    parallel_for("option", space.range(0..N), kernel)
}

pub(crate) fn closure(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let scale = 0.5;
    let kernel = kernel!(|i| {
        let scaled = |value: f64| scale * value;
        y[i] = scaled(x[i]) + scaled(x[i + 1]);
    });
    parallel_for("closure", space.range(0..N - 1), kernel)
}

pub(crate) fn array(space: &Recorder) -> Result<()> {
    let points = space.view::<[f32; 3], 1>()?;
    let mut directions = space.view::<[f32; 3], 1>()?;
    let kernel = kernel!(|i| {
        let point = points[i];
        let mut square = 0.0;
        for axis in 0..3 {
            square += point[axis] * point[axis];
        }
        directions[i] = point.map(|part| part / square.sqrt());
    });
    parallel_for("array", space.range(0..N), kernel)
}

pub(crate) fn stepped_loop(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        let mut sum = 0.0;
        for k in (0..x.len()).step_by(2) {
            sum += x[k];
        }
        for k in (0..=i).rev() {
            sum -= x[k];
        }
        for weight in [0.5, 0.25] {
            sum *= weight;
        }
        y[i] = sum;
    });
    parallel_for("stepped_loop", space.range(0..N), kernel)
}

pub(crate) fn slice_chain(space: &Recorder) -> Result<()> {
    const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| y[i] = WEIGHTS.iter().zip(&x[i..i + 3]).map(|(w, x)| w * x).sum());
    parallel_for("slice_chain", space.range(0..N - 2), kernel)
}

pub(crate) fn while_loop(space: &Recorder) -> Result<()> {
    let keys = space.view::<u32, 1>()?;
    let mut places = space.view::<usize, 1>()?;
    let kernel = kernel!(|i| {
        let mut low = 0;
        let mut high = keys.len();
        while low < high {
            let middle = low + (high - low) / 2;
            if keys[middle] < i as u32 {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        places[i] = low;
    });
    parallel_for("while_loop", space.range(0..N), kernel)
}

pub(crate) fn labelled_loop(space: &Recorder) -> Result<()> {
    let table = space.view::<i32, 2>()?;
    let mut rows = space.view::<usize, 1>()?;
    let kernel = kernel!(|i| {
        let mut row = 0;
        rows[i] = 'search: loop {
            if row >= table.extent(0) {
                break usize::MAX;
            }
            for column in 0..table.extent(1) {
                if table[[row, column]] == i as i32 {
                    break 'search row;
                }
            }
            row += 1;
        };
    });
    parallel_for("labelled_loop", space.range(0..N), kernel)
}

pub(crate) fn device_function(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let slope = 4.0;
    let line = device_fn!(|x: f64| slope * x + 1.0);
    let kernel = kernel!(|i| y[i] = line.call((x[i],)));
    parallel_for("device_function", space.range(0..N), kernel)
}

pub(crate) fn complex(space: &Recorder) -> Result<()> {
    let mut z = space.view::<Complex<f64>, 1>()?;
    let shift = Complex::new(0.5, -0.5);
    let kernel = kernel!(|i| z[i] = z[i] * z[i].conj() + shift);
    parallel_for("complex", space.range(0..N), kernel)
}

pub(crate) fn assertion(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        assert!(x[i] >= 0.0, "element {i} is {}", x[i]);
        y[i] = x[i].sqrt();
    });
    parallel_for("assertion", space.range(0..N), kernel)
}

pub(crate) fn print(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        if x[i].is_nan() {
            println!("element {i} is {:.3}", x[i]);
        }
    });
    parallel_for("print", space.range(0..N), kernel)
}

#[kokkos::function]
fn enthalpy(pressure: f64, density: f64, gamma: f64) -> f64 {
    gamma / (gamma - 1.0) * pressure / density
}

/// Only quotients of two unknown values go to `divide`. The compiler does better with the others.
pub(crate) fn divisions(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| {
        let mut density = 1.0;
        density += x[i];
        y[i] = enthalpy(y[i], density, 1.4) / (2.0 * 2.0) + 1.0 / density + x[i] / density;
    });
    parallel_for("divisions", space.range(0..N), kernel)
}
