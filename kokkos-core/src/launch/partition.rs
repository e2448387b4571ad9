//! Splitting an instance into instances that run side by side.

use crate::base::{Error, Internal, Result};
use crate::launch::space::ExecutionSpace;

/// More parts than this is surely a mistake, and each costs memory.
const MAX_PARTS: usize = 1 << 16;

mod sealed {
    pub trait Sealed {}
}

/// How to partition: a count of equal parts, or an array or slice of weights.
pub trait Parts: sealed::Sealed {
    /// An array for an array of weights, otherwise a `Vec`.
    type Output<E>;

    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn weight(&self, part: usize) -> usize;
    #[doc(hidden)]
    fn collect<E>(parts: Vec<E>) -> Self::Output<E>;
}

impl sealed::Sealed for usize {}

impl Parts for usize {
    type Output<E> = Vec<E>;

    fn count(&self) -> usize {
        *self
    }

    fn weight(&self, _: usize) -> usize {
        1
    }

    fn collect<E>(parts: Vec<E>) -> Vec<E> {
        parts
    }
}

/// Implements [`Parts`] for lists of weights. Each line has the generics of the `impl`, the list's
/// type, and the type in which the parts are returned.
macro_rules! weights {
    ($([$($generics:tt)*] $weights:ty => $output:ty;)*) => {$(
        impl<$($generics)*> sealed::Sealed for $weights {}

        impl<$($generics)*> Parts for $weights {
            type Output<E> = $output;

            fn count(&self) -> usize {
                self.len()
            }

            fn weight(&self, part: usize) -> usize {
                self[part]
            }

            fn collect<E>(parts: Vec<E>) -> $output {
                parts
                    .try_into()
                    .unwrap_or_else(|_| unreachable!("a back end makes one part per weight"))
            }
        }
    )*};
}
weights! {
    [const N: usize] [usize; N] => [E; N];
    [const N: usize] &[usize; N] => Vec<E>;
    [] &[usize] => Vec<E>;
    [] &Vec<usize> => Vec<E>;
}

/// Makes instances whose work overlaps: streams on a GPU, disjoint sets of threads on a CPU.
///
/// A launch on a part returns at once. Parts can be partitioned again, and `space` stays usable. On
/// a CPU the weights divide the threads, and with more parts than threads, parts share them.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let [large, small] = partition_space(&space, [3, 1])?; // by weight
/// let equal = partition_space(&space, 4)?; // by count
/// assert!(large.concurrency() >= small.concurrency() && equal.len() == 4);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn partition_space<E: ExecutionSpace, P: Parts>(space: &E, parts: P) -> Result<P::Output<E>> {
    let count = parts.count();
    if !(1..=MAX_PARTS).contains(&count) {
        return Err(Error::invalid(format!(
            "cannot partition a space into {count} parts; ask for 1 to {MAX_PARTS}"
        )));
    }
    // The count has been checked first, so that an absurd one allocates nothing.
    let weights: Vec<usize> = (0..count).map(|part| parts.weight(part)).collect();
    if let Some(part) = weights.iter().position(|&weight| weight == 0) {
        return Err(Error::invalid(format!(
            "cannot partition a space: part {part} has weight 0; use at least 1"
        )));
    }
    let instances = space.split(&weights, Internal)?;
    Ok(P::collect(instances))
}
