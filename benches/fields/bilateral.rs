//! Image processing: a bilateral filter, which smooths an image but keeps its edges.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

/// The window reaches this many pixels to each side.
const RADIUS: i32 = 3;
const SIGMA_DISTANCE: f32 = 2.0;
const SIGMA_BRIGHTNESS: f32 = 0.25;

/// How much a pixel counts, by its offset from the centre and its contrast with it.
#[kokkos::function]
fn weight(dx: i32, dy: i32, contrast: f32) -> f32 {
    let distance = (dx * dx + dy * dy) as f32 / (2.0 * SIGMA_DISTANCE * SIGMA_DISTANCE);
    let brightness = contrast * contrast / (2.0 * SIGMA_BRIGHTNESS * SIGMA_BRIGHTNESS);
    (-distance - brightness).exp()
}

pub(crate) fn run(space: &Space, side: usize) -> Result<()> {
    let image: View<f32, 2> = filled(space, "image", [side, side], 1, 1.0)?;
    let mut smooth = View::<f32, 2>::zeros(space, "smooth", [side, side])?;
    let last = side as i32 - 1;

    time(space, "bilateral", || {
        parallel_for(
            "bilateral",
            space.md_range([0..side, 0..side]),
            kernel!(|y, x| {
                let centre = image[[y, x]];
                let mut sum: f32 = 0.0;
                let mut total_weight: f32 = 0.0;
                for dy in -RADIUS..=RADIUS {
                    for dx in -RADIUS..=RADIUS {
                        // Beyond the border, the nearest pixel is repeated.
                        let row = (y as i32 + dy).clamp(0, last) as usize;
                        let column = (x as i32 + dx).clamp(0, last) as usize;
                        let pixel = image[[row, column]];
                        let w = weight(dx, dy, pixel - centre);
                        sum += w * pixel;
                        total_weight += w;
                    }
                }
                smooth[[y, x]] = sum / total_weight;
            }),
        )
    })?;
    check(space, "bilateral", &smooth)
}
