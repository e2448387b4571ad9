//! The input, timing and checksums of the everyday kernels.

use crate::suite::print_checksum;
use crate::timing::{median, print_time};
use kokkos::Result;
use kokkos::prelude::*;

const SAMPLES: usize = 7;

/// Thousandths from 0.001 to 1, in a scrambled order.
#[kokkos::function]
fn noise(k: usize) -> f64 {
    let mut x = k as u32;
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    ((x ^ (x >> 16)) % 1000 + 1) as f64 / 1000.0
}

/// A new view, filled with noise in the order of its memory.
pub(crate) fn filled<T: Real, const N: usize>(
    space: &Space,
    extents: [usize; N],
    seed: usize,
) -> Result<View<T, N>> {
    let mut view = View::<T, N>::zeros(space, "v", extents)?;
    let n = view.len();
    let mut flat = view.reshape_mut([n])?;
    parallel_for(
        "noise",
        space.range(0..n),
        kernel!(|i| flat[i] = T::lit(noise(i + seed))),
    )?;
    Ok(view)
}

/// Prints the median time of `work` and a fence.
pub(crate) fn time(space: &Space, name: &str, work: impl FnMut() -> Result<()>) -> Result<()> {
    print_time(name, median(space, SAMPLES, 1, work)?);
    Ok(())
}

/// Prints the sum of a view's elements as a row's checksum.
pub(crate) fn check<T: Real + Into<f64>, const N: usize>(
    name: &str,
    view: &ViewRef<T, N>,
) -> Result<()> {
    let sum = view.to_vec()?.into_iter().map(Into::into).sum();
    print_checksum(name, sum);
    Ok(())
}
