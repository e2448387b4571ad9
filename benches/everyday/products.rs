//! Products of matrices, one large and many small.

use crate::harness::{check, filled, time};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn run(space: &Space, p: usize, elements: usize) -> Result<()> {
    let a = filled(space, [p, p], 1)?;
    let b = filled(space, [p, p], 2)?;
    let mut out = filled(space, [p, p], 3)?;
    plain_matmul(space, &a, &b, &mut out)?;
    spectral_element(space, elements)
}

/// The textbook product, with one index for each element of the result.
fn plain_matmul(
    space: &Space,
    a: &View<f64, 2>,
    b: &View<f64, 2>,
    out: &mut View<f64, 2>,
) -> Result<()> {
    let p = a.extent(0);
    time(space, "plain_matmul", || {
        let body = kernel!(|j, i| {
            let mut sum = 0.0;
            for k in 0..p {
                sum += a[[j, k]] * b[[k, i]];
            }
            out[[j, i]] = sum;
        });
        parallel_for("plain_matmul", space.md_range([0..p, 0..p]), body)
    })?;
    check("plain_matmul", out)
}

/// One team copies each element's 8 by 8 by 8 points to scratch, and differentiates along the three axes.
fn spectral_element(space: &Space, elements: usize) -> Result<()> {
    let d = filled::<f64, 2>(space, [8, 8], 1)?;
    let u = filled::<f64, 4>(space, [elements, 8, 8, 8], 2)?;
    let mut du = filled::<f64, 4>(space, [elements, 8, 8, 8], 3)?;
    time(space, "spectral_element", || {
        let body = team_kernel!(|team, e| {
            let mut own = team.scratch([8, 8, 8], 0.0);
            team.for_each([0..8, 0..8], |j, i| {
                for k in 0..8 {
                    own[[k, j, i]] = u[[e, k, j, i]]
                }
            });
            team.for_each([0..8, 0..8], |j, i| {
                for k in 0..8 {
                    let mut sum = 0.0;
                    for l in 0..8 {
                        sum += d[[i, l]] * own[[k, j, l]]
                            + d[[j, l]] * own[[k, l, i]]
                            + d[[k, l]] * own[[l, j, i]];
                    }
                    du[[e, k, j, i]] = sum;
                }
            });
        });
        parallel_for(
            "spectral_element",
            space.teams(elements).team_size(64),
            body,
        )
    })?;
    check("spectral_element", &du)
}
