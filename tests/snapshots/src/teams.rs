//! Team kernels.

use crate::recorder::{N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn team_scratch(space: &Recorder) -> Result<()> {
    let a = space.view::<f32, 2>()?;
    let mut b = space.view::<f32, 2>()?;
    let kernel = team_kernel!(|team, r| {
        let mut row = team.scratch([N], 0.0f32);
        team.for_each(0..N, |c| row[c] = a[[r, c]]);
        team.for_each(1..N, |c| b[[r, c]] = row[c] - row[c - 1]);
    });
    parallel_for("team_scratch", space.teams(N), kernel)
}

pub(crate) fn team_matvec(space: &Recorder) -> Result<()> {
    let a = space.view::<f64, 2>()?;
    let x = space.view::<f64, 1>()?;
    let mut y = space.view::<f64, 1>()?;
    let kernel = team_kernel!(|team, r| {
        y[r] = team.reduce(0..x.len(), Sum, |c| a[[r, c]] * x[c]);
    });
    parallel_for("team_matvec", space.teams(N), kernel)
}

pub(crate) fn team_nested(space: &Recorder) -> Result<()> {
    let a = space.view::<f32, 3>()?;
    let mut sums = space.view::<f32, 2>()?;
    let kernel = team_kernel!(|team, e| {
        team.for_each(0..a.extent(1), |r| {
            sums[[e, r]] = team.reduce(0..a.extent(2), Sum, |c| a[[e, r, c]]);
        });
    });
    parallel_for("team_nested", space.teams(N), kernel)
}

pub(crate) fn team_scan(space: &Recorder) -> Result<()> {
    let counts = space.view::<u32, 2>()?;
    let mut starts = space.view::<u32, 2>()?;
    let mut totals = space.view::<u32, 1>()?;
    let kernel = team_kernel!(|team, r| {
        totals[r] = team.scan(
            0..counts.extent(1),
            Sum,
            |c| counts[[r, c]],
            Scan::Exclusive,
            |c, prefix| starts[[r, c]] = prefix,
        );
    });
    parallel_for("team_scan", space.teams(N), kernel)
}

pub(crate) fn league_reduction(space: &Recorder) -> Result<()> {
    let a = space.view::<f64, 2>()?;
    let kernel = team_kernel!(|team, r| team.reduce(0..a.extent(1), Sum, |c| a[[r, c]].abs()));
    parallel_reduce("league_reduction", space.teams(N), Max, kernel)?;
    Ok(())
}

/// The bounds of the loop depend on data, so it keeps a draft, and fetches its entries ahead.
pub(crate) fn team_sparse(space: &Recorder) -> Result<()> {
    let starts = space.view::<usize, 1>()?;
    let values = space.view::<f64, 1>()?;
    let mut sums = space.view::<f64, 1>()?;
    let kernel = team_kernel!(|team, r| {
        sums[r] = team.reduce(starts[r]..starts[r + 1], Sum, |k| values[k]);
    });
    parallel_for("team_sparse", space.teams(N - 1), kernel)
}
