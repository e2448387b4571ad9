//! Kernels that combine values: reductions, scans and atomics.

use crate::recorder::{N, Recorder};
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn dot(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let y = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| x[i] * y[i]);
    parallel_reduce("dot", space.range(0..N), Sum, kernel)?;
    Ok(())
}

pub(crate) fn grid_maximum(space: &Recorder) -> Result<()> {
    let u = space.view::<f32, 2>()?;
    let kernel = kernel!(|i, j| u[[i, j]].abs());
    parallel_reduce("grid_maximum", space.md_range([0..N, 0..N]), Max, kernel)?;
    Ok(())
}

pub(crate) fn tuple_of_reducers(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| (x[i], x[i]));
    parallel_reduce(
        "tuple_of_reducers",
        space.range(0..N),
        (Sum, MinLoc),
        kernel,
    )?;
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Mean;

#[kokkos::function]
impl Reducer<f64> for Mean {
    type Partial = (f64, usize);
    type Output = f64;

    fn identity(&self) -> (f64, usize) {
        (0.0, 0)
    }

    fn lift(&self, value: f64, _index: usize) -> (f64, usize) {
        (value, 1)
    }

    fn join(&self, left: (f64, usize), right: (f64, usize)) -> (f64, usize) {
        (left.0 + right.0, left.1 + right.1)
    }

    fn finish(&self, total: (f64, usize)) -> f64 {
        total.0 / total.1 as f64
    }
}

pub(crate) fn own_reducer(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let kernel = kernel!(|i| x[i]);
    parallel_reduce("own_reducer", space.range(0..N), Mean, kernel)?;
    Ok(())
}

pub(crate) fn prefix_sum(space: &Recorder) -> Result<()> {
    let counts = space.view::<u32, 1>()?;
    let mut starts = space.view::<u32, 1>()?;
    let kernel = kernel!(|i| counts[i]);
    parallel_scan(
        "prefix_sum",
        space.range(0..N),
        Sum,
        kernel,
        Scan::Exclusive,
        &mut starts,
    )?;
    Ok(())
}

pub(crate) fn histogram(space: &Recorder) -> Result<()> {
    let keys = space.view::<u32, 1>()?;
    let mut bins = space.view::<u32, 1>()?;
    let kernel = kernel!(|i| {
        bins.atomic_add(keys[i] as usize % bins.len(), 1);
    });
    parallel_for("histogram", space.range(0..N), kernel)
}

pub(crate) fn atomic_slots(space: &Recorder) -> Result<()> {
    let x = space.view::<f64, 1>()?;
    let mut count = space.view::<u32, 1>()?;
    let mut chosen = space.view::<usize, 1>()?;
    let kernel = kernel!(|i| {
        if x[i] > 0.5 {
            let slot = count.atomic_add(0, 1);
            chosen.store(slot, i);
        }
    });
    parallel_for("atomic_slots", space.range(0..N), kernel)
}

/// Additions whose old values are unused, which a warp shares out.
pub(crate) fn scattered_vectors(space: &Recorder) -> Result<()> {
    let atoms = space.view::<u32, 1>()?;
    let mut forces = space.view::<[f64; 3], 1>()?;
    let kernel = kernel!(|i| {
        forces.atomic_sub(atoms[i], [1.0, 2.0, 3.0]);
    });
    parallel_for("scattered_vectors", space.range(0..N), kernel)
}

/// The lanes lie along the first axis, although the tree joins along the last.
pub(crate) fn column_major_sum(space: &Recorder) -> Result<()> {
    let u = View::<f32, 2>::zeros_with(space, "u", [1024, 1024], Layout::Left)?;
    let kernel = kernel!(|i, j| u[[i, j]]);
    parallel_reduce(
        "column_major_sum",
        space.md_range([0..1024, 0..1024]),
        Sum,
        kernel,
    )?;
    Ok(())
}
