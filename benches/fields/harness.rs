//! The input, timing and checksums of the kernels from ten fields.

use crate::suite::print_checksum;
use crate::timing::{median, print_time};
use kokkos::Result;
use kokkos::prelude::*;

const SAMPLES: usize = 7;

/// The stream of noise that weights the checksums. No input uses it.
const CHECKSUM_STREAM: u32 = 1000;

#[kokkos::function]
fn scramble(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// The `k`th random integer of a stream. The peer draws the same ones.
#[kokkos::function]
pub(crate) fn random_bits(k: usize, stream: u32) -> u32 {
    scramble(scramble(k as u32).wrapping_add(stream))
}

/// The `k`th random number of a stream, uniform between 0 and 1.
#[kokkos::function]
pub(crate) fn noise(k: usize, stream: u32) -> f64 {
    random_bits(k, stream) as f64 / 4_294_967_296.0
}

/// A random complex number whose parts are between -0.5 and 0.5.
#[kokkos::function]
pub(crate) fn complex_noise(k: usize, stream: u32) -> Complex<f64> {
    Complex::new(noise(2 * k, stream) - 0.5, noise(2 * k + 1, stream) - 0.5)
}

/// A new view, filled in the order of its memory with noise between 0 and `limit`.
pub(crate) fn filled<T: Real, const N: usize>(
    space: &Space,
    label: &str,
    extents: [usize; N],
    stream: u32,
    limit: f64,
) -> Result<View<T, N>> {
    let mut view = View::<T, N>::zeros(space, label, extents)?;
    let len = view.len();
    let mut flat = view.reshape_mut([len])?;
    parallel_for(
        "noise",
        space.range(0..len),
        kernel!(|i| flat[i] = T::lit(limit * noise(i, stream))),
    )?;
    Ok(view)
}

/// Prints the median time of `work` and a fence.
pub(crate) fn time(space: &Space, name: &str, work: impl FnMut() -> Result<()>) -> Result<()> {
    print_time(name, median(space, SAMPLES, 1, work)?);
    Ok(())
}

/// An element that can be summed up in one number, for a checksum.
#[kokkos::function]
pub(crate) trait Summary: Element {
    fn summary(&self) -> f64;
}

macro_rules! summarize_by_value {
    ($($number:ty),*) => {$(
        #[kokkos::function]
        impl Summary for $number {
            fn summary(&self) -> f64 {
                *self as f64
            }
        }
    )*};
}

summarize_by_value!(i8, i32, f32, f64);

#[kokkos::function]
impl Summary for Complex<f64> {
    fn summary(&self) -> f64 {
        self.re + 2.0 * self.im
    }
}

/// Prints a weighted sum of a view's elements as a row's checksum.
///
/// A plain sum would miss most mistakes, since a filter keeps an image's mean and each
/// row of a softmax adds up to 1. So the weights are random, and have both signs.
pub(crate) fn check<T: Summary, const N: usize>(
    space: &Space,
    name: &str,
    view: &ViewRef<T, N>,
) -> Result<()> {
    let len = view.len();
    let flat = view.reshape([len])?;
    let sum: f64 = parallel_reduce(
        "checksum",
        space.range(0..len),
        Sum,
        kernel!(|i| flat[i].summary() * (noise(i, CHECKSUM_STREAM) - 0.5)),
    )?;
    print_checksum(name, sum);
    Ok(())
}
