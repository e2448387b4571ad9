//! A matrix product in tiles. Each team owns a tile of the result, and stages the factors in scratch.
//!
//! `cargo run --release --example matmul`

use kokkos::prelude::*;
use std::time::Instant;

const N: usize = 1024;
const TILE: usize = 32;

fn multiply(
    space: &Space,
    c: &mut ViewRef<f64, 2>,
    a: &ViewRef<f64, 2>,
    b: &ViewRef<f64, 2>,
) -> kokkos::Result<()> {
    let (a, b, mut c) = (
        a.tiles([TILE, TILE])?,
        b.tiles([TILE, TILE])?,
        c.tiles_mut([TILE, TILE])?,
    );
    let league = space.teams([c.extent(0), c.extent(1)]);
    let product = team_kernel!(|team, bi, bj| {
        let mut left = team.scratch([TILE, TILE], 0.0);
        let mut right = team.scratch([TILE, TILE], 0.0);
        let mut sum = team.scratch([TILE, TILE], 0.0);
        for bk in 0..a.extent(1) {
            team.for_each([0..TILE, 0..TILE], |i, j| {
                (left[[i, j]], right[[i, j]]) = (a[[bi, bk, i, j]], b[[bk, bj, i, j]])
            });
            team.for_each([0..TILE, 0..TILE], |i, j| {
                let mut dot = sum[[i, j]];
                for k in 0..TILE {
                    dot += left[[i, k]] * right[[k, j]];
                }
                sum[[i, j]] = dot;
            });
        }
        team.for_each([0..TILE, 0..TILE], |i, j| c[[bi, bj, i, j]] = sum[[i, j]]);
    });
    parallel_for("matmul", league, product)
}

fn main() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let (matrix, all) = (
        |label| View::<f64, 2>::zeros(&space, label, [N, N]),
        || space.md_range([0..N, 0..N]),
    );
    let (mut a, mut b, mut c) = (matrix("a")?, matrix("b")?, matrix("c")?);
    parallel_for(
        "factors",
        all(),
        kernel!(|i, j| (a[[i, j]], b[[i, j]]) = ((i + j) as f64, i as f64 - j as f64)),
    )?;

    // The first launch on a GPU compiles the kernel.
    multiply(&space, &mut c, &a, &b)?;
    space.fence()?;
    let start = Instant::now();
    multiply(&space, &mut c, &a, &b)?;
    space.fence()?;
    let seconds = start.elapsed().as_secs_f64();

    // The sum of (i + k)(k - j) over k has a closed form, and no term rounds.
    let (n, sum, sum_of_squares) = (
        N as f64,
        (N * (N - 1) / 2) as f64,
        ((N - 1) * N * (2 * N - 1) / 6) as f64,
    );
    let is_right = kernel!(
        |i, j| c[[i, j]] == sum_of_squares + (i as f64 - j as f64) * sum - n * (i * j) as f64
    );
    assert!(
        parallel_reduce("check", all(), All, is_right)?,
        "the product is wrong"
    );
    println!(
        "on {}: an exact {N} × {N} product in {:.2} ms, {:.0} GFLOP/s",
        space.name(),
        seconds * 1e3,
        2e-9 * n.powi(3) / seconds
    );
    Ok(())
}
