//! Workloads that stream through vectors. The k-th vector starts `k * skew` elements into its allocation.

use crate::harness::{for_each_chunk, noise};
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

pub(crate) fn triad<T: Real>(space: &Space, n: usize, skew: usize, batch: usize) -> Result<f64> {
    let vector = |k: usize| noise::<T>(space, n + k * skew, k as u32);
    let (mut a, b, c) = (vector(1)?, vector(2)?, vector(3)?);
    let (mut a, b, c) = (
        a.slice_mut(skew..)?,
        b.slice(2 * skew..)?,
        c.slice(3 * skew..)?,
    );
    let time = median(space, 15, batch, || {
        parallel_for(
            "triad",
            space.range(0..n),
            kernel!(|i| a[i] = b[i] + T::lit(0.4) * c[i]),
        )
    })?;
    for_each_chunk([&a, &b, &c], |_, [a, b, c]| {
        assert!((0..a.len()).all(|i| a[i] == b[i] + T::lit(0.4) * c[i]))
    })?;
    Ok(time)
}

pub(crate) fn dot(space: &Space, n: usize, skew: usize, batch: usize) -> Result<f64> {
    let (x, y) = (
        noise::<f64>(space, n + skew, 1)?,
        noise::<f64>(space, n + 2 * skew, 2)?,
    );
    let (x, y) = (x.slice(skew..)?, y.slice(2 * skew..)?);
    let mut sum = 0.0;
    let time = median(space, 15, batch, || {
        parallel_reduce("dot", space.range(0..n), Sum, kernel!(|i| x[i] * y[i]))
            .map(|result| sum = result)
    })?;
    let mut serial = 0.0;
    for_each_chunk([&x, &y], |_, [x, y]| {
        serial += x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>()
    })?;
    assert!(
        (sum - serial).abs() < 1e-10 * serial,
        "{sum} is not {serial}"
    );
    Ok(time)
}

pub(crate) fn min_loc(space: &Space, n: usize, skew: usize) -> Result<f64> {
    let x = noise::<f32>(space, n + skew, 1)?;
    let x = x.slice(skew..)?;
    let mut lowest = None;
    let time = median(space, 15, 1, || {
        parallel_reduce("minloc", space.range(0..n), MinLoc, kernel!(|i| x[i]))
            .map(|result| lowest = result)
    })?;
    let mut serial = (f32::INFINITY, 0);
    for_each_chunk([&x], |start, [x]| {
        serial =
            x.iter().copied().zip(start..).fold(
                serial,
                |best, next| if next.0 < best.0 { next } else { best },
            );
    })?;
    assert_eq!(lowest, Some(serial));
    Ok(time)
}
