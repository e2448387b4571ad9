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
