//! Medical imaging: the back projection of cone-beam CT, as in Feldkamp's method.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;
use std::f32::consts::TAU;

const ANGLES: usize = 32;

/// The scanner's geometry. The volume is a cube of side 1, centred on the axis.
#[derive(Clone, Copy, Capture)]
struct Scanner {
    /// The distance from the source to the axis of rotation.
    source_distance: f32,
    /// The detector's pixels in a unit of length at the axis.
    resolution: f32,
    /// The row and the column where the central ray meets the detector.
    centre: f32,
}

/// Interpolates one projection between four pixels. Outside the detector it is zero.
#[kokkos::function]
fn sample(projections: &Span<f32, 3>, angle: usize, v: f32, u: f32) -> f32 {
    let last = (projections.extent(1) - 1) as f32;
    if u < 0.0 || v < 0.0 || u >= last || v >= last {
        return 0.0;
    }
    let row = v as usize;
    let column = u as usize;
    let dv = v - row as f32;
    let du = u - column as f32;
    let lower =
        (1.0 - du) * projections[[angle, row, column]] + du * projections[[angle, row, column + 1]];
    let upper = (1.0 - du) * projections[[angle, row + 1, column]]
        + du * projections[[angle, row + 1, column + 1]];
    (1.0 - dv) * lower + dv * upper
}

pub(crate) fn run(space: &Space, side: usize) -> Result<()> {
    // The detector is wide enough to see the whole volume from every angle.
    let pixels = 2 * side;
    let scanner = Scanner {
        source_distance: 3.0,
        resolution: side as f32,
        centre: 0.5 * (pixels - 1) as f32,
    };
    let projections: View<f32, 3> = filled(space, "projections", [ANGLES, pixels, pixels], 1, 1.0)?;
    let mut volume = View::<f32, 3>::zeros(space, "volume", [side; 3])?;

    let mut sines = View::<f32>::zeros(space, "sines", [ANGLES])?;
    let mut cosines = View::<f32>::zeros(space, "cosines", [ANGLES])?;
    parallel_for(
        "angles",
        space.range(0..ANGLES),
        kernel!(|angle| {
            let radians = TAU * angle as f32 / ANGLES as f32;
            sines[angle] = radians.sin();
            cosines[angle] = radians.cos();
        }),
    )?;

    let spacing = 1.0 / side as f32;
    time(space, "backproject", || {
        parallel_for(
            "backproject",
            space.md_range([0..side, 0..side, 0..side]),
            kernel!(|k, j, i| {
                let x = (i as f32 + 0.5) * spacing - 0.5;
                let y = (j as f32 + 0.5) * spacing - 0.5;
                let z = (k as f32 + 0.5) * spacing - 0.5;
                let mut sum: f32 = 0.0;
                for angle in 0..ANGLES {
                    let along = x * cosines[angle] + y * sines[angle];
                    let across = y * cosines[angle] - x * sines[angle];
                    let zoom = scanner.source_distance / (scanner.source_distance - along);
                    let u = scanner.centre + scanner.resolution * zoom * across;
                    let v = scanner.centre + scanner.resolution * zoom * z;
                    sum += zoom * zoom * sample(&projections, angle, v, u);
                }
                volume[[k, j, i]] = sum;
            }),
        )
    })?;
    check(space, "backproject", &volume)
}
