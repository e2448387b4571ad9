//! Kernels over a cube with `c` numbers along each edge.

use crate::harness::{check, filled, time};
use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;

/// The weights of an eighth-order Laplacian, by distance from the centre.
const W: [f32; 5] = [-8.54, 1.6, -0.2, 0.0254, -0.00179];

pub(crate) fn run(space: &Space, c: usize) -> Result<()> {
    let u = filled(space, [c; 3], 1)?;
    let speed = filled(space, [c; 3], 2)?;
    let mut old = filled(space, [c; 3], 3)?;
    wave_radius_4(space, &u, &speed, &mut old)?;
    gradient_norm(space, c)
}

/// A step of the wave equation, whose stencil is written as a loop over distances.
fn wave_radius_4(
    space: &Space,
    u: &View<f32, 3>,
    speed: &View<f32, 3>,
    old: &mut View<f32, 3>,
) -> Result<()> {
    let c = u.extent(0);
    time(space, "wave_radius_4", || {
        let body = kernel!(|k, j, i| {
            let mut sum = W[0] * u[[k, j, i]];
            for r in 1..5 {
                sum += W[r]
                    * (u[[k - r, j, i]]
                        + u[[k + r, j, i]]
                        + u[[k, j - r, i]]
                        + u[[k, j + r, i]]
                        + u[[k, j, i - r]]
                        + u[[k, j, i + r]]);
            }
            old[[k, j, i]] = 2.0 * u[[k, j, i]] - old[[k, j, i]] + speed[[k, j, i]] * sum;
        });
        parallel_for(
            "wave_radius_4",
            space.md_range([4..c - 4, 4..c - 4, 4..c - 4]),
            body,
        )
    })?;
    check("wave_radius_4", old)
}

/// A reduction over three axes.
fn gradient_norm(space: &Space, c: usize) -> Result<()> {
    let e = filled::<f64, 3>(space, [c; 3], 4)?;
    let mut sum = 0.0;
    time(space, "gradient_norm", || {
        let body = kernel!(|k, j, i| (e[[k, j, i]] - e[[k - 1, j, i]]).abs()
            + (e[[k, j, i]] - e[[k, j - 1, i]]).abs()
            + (e[[k, j, i]] - e[[k, j, i - 1]]).abs());
        sum = parallel_reduce(
            "gradient_norm",
            space.md_range([1..c, 1..c, 1..c]),
            Sum,
            body,
        )?;
        Ok(())
    })?;
    print_checksum("gradient_norm", sum);
    Ok(())
}
