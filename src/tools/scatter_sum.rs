//! Sums whose bits do not depend on the order of their terms.

use crate::{Error, ErrorKind, ExecutionSpace, Real, Result, View, ViewRef};
use crate::{deep_copy, fill, kernel, parallel_for};
use kokkos_core::backend::Internal;
use kokkos_core::kernel::{Captures, Scattered};
use kokkos_maths::{FixedSum, Scale};
use std::fmt;
use std::marker::PhantomData;

/// An array of sums of `f32` or `f64`, whose bits do not depend on the order of the additions.
///
/// A kernel adds to it with `atomic_add`, as to a view, but cannot read it.
///
/// ```
/// use kokkos::ScatterSum;
/// use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let cell = View::from_slice(&space, "cell", [4], &[0, 1, 0, 0])?;
/// let q = View::from_slice(&space, "q", [4], &[1e16, 0.5, 1.0, -1e16])?;
/// let mut charge = ScatterSum::<f64>::new(&space, "charge", [2], 1e16)?;
/// parallel_for("deposit", space.range(0..4), kernel!(|i| charge.atomic_add(cell[i], q[i])))?;
///
/// let mut density = View::zeros(&space, "density", [2])?;
/// charge.copy_to(&space, &mut density)?;
/// assert_eq!(density.to_vec()?, [1.0, 0.5]);
/// charge.clear(&space)?;
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// # Precision
///
/// Each term is rounded, with ties to even, to a multiple of 2^(⌈log₂ largest⌉ − 80). So an `f64` keeps
/// all its digits if it is at least 10⁻⁸ of `largest`, and an `f32` if it is at least 10⁻¹⁶ of it. Up to
/// 2⁴⁶ terms of one sum then add exactly. A sum takes 24 bytes.
pub struct ScatterSum<T: Real, const N: usize = 1> {
    sums: View<FixedSum, N>,
    scale: Scale,
    term: PhantomData<T>,
}

impl<T: Real, const N: usize> ScatterSum<T, N> {
    /// Sums of zero in the memory of `space`, for terms that do not exceed `largest` in size.
    ///
    /// It fails unless `largest` is finite and positive. The rank is at least 1.
    pub fn new<E: ExecutionSpace>(
        space: &E,
        label: &str,
        extents: [usize; N],
        largest: T,
    ) -> Result<Self> {
        const {
            assert!(
                N > 0,
                "a `ScatterSum` needs an axis; for one sum, give the extents `[1]`"
            )
        };
        let Some(scale) = Scale::new(largest.as_f64()) else {
            let message = format!(
                "the largest term of sums `{label}` must be finite and positive, but is {largest:?}"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        Ok(Self {
            sums: View::zeros(space, label, extents)?,
            scale,
            term: PhantomData,
        })
    }

    /// Its label.
    pub fn label(&self) -> &str {
        self.sums.label()
    }

    /// The number of sums on each axis.
    pub fn extents(&self) -> [usize; N] {
        self.sums.extents()
    }

    /// Queues setting every sum to zero. That also cures the poison of a kernel that has failed.
    pub fn clear<E: ExecutionSpace>(&mut self, instance: &E) -> Result<()> {
        fill(instance, &mut self.sums, FixedSum::default())
    }

    /// Queues rounding each sum to the nearest `T`, into a view with the same extents.
    ///
    /// As in a [`deep_copy`], that may have any layout, and be in any memory. `instance` must reach the sums.
    pub fn copy_to<E: ExecutionSpace>(&self, instance: &E, to: &mut ViewRef<T, N>) -> Result<()> {
        if to.extents() != self.extents() {
            let message = format!("cannot copy {self:?} into {to:?}: the extents differ");
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        let len = self.sums.len();
        if to.is_reached_by(instance.queue(Internal))
            && let Ok(mut flat) = to.reshape_mut([len])
        {
            return self.round_into(instance, &mut flat);
        }
        let mut rounded = View::zeros(instance, self.label(), [len])?;
        self.round_into(instance, &mut rounded)?;
        deep_copy(instance, to, &rounded.reshape(self.extents())?)
    }

    fn round_into<E: ExecutionSpace>(&self, instance: &E, to: &mut ViewRef<T>) -> Result<()> {
        let sums = self.sums.reshape([to.len()])?;
        let [first, second] = self.scale.factors().map(f64::recip);
        // An `f32` is rounded from an `f64`, which must not have been rounded itself.
        let digits = if size_of::<T>() == size_of::<f32>() {
            f64::MANTISSA_DIGITS
        } else {
            u64::BITS
        };
        // As with a copy, the old contents and their poison are gone.
        to.clear_fault();
        let body = kernel!(|i| to[i] = T::lit(value_of(sums[i], digits) * first * second));
        parallel_for("round sums", instance.range(0..sums.len()), body)
    }

    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_takes_stores_and_atomics(&mut self) -> Captures<'_, Scattered<T, N>> {
        Scattered::capture(&mut self.sums, self.scale)
    }
}

impl<T: Real, const N: usize> fmt::Debug for ScatterSum<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sums `{}` of extents {:?}", self.label(), self.extents())
    }
}

/// `sum` in the unit of its main part. Only its leading `digits` are converted, of which the last is set
/// if any that follows is. That keeps a near tie from becoming a tie.
#[crate::function]
fn value_of(sum: FixedSum, digits: u32) -> f64 {
    let (high, low) = units_of(sum);
    let is_negative = (high as i64) < 0;
    let (high, low) = if is_negative {
        negated(high, low)
    } else {
        (high, low)
    };

    let width = if high == 0 {
        64 - low.leading_zeros()
    } else {
        128 - high.leading_zeros()
    };
    let dropped = width.saturating_sub(digits);
    // A shift by all 64 bits is not allowed, so one that may be goes in two steps.
    let (kept, rest) = if dropped < 64 {
        let up = 63 - dropped;
        ((high << up << 1) | (low >> dropped), low << up << 1)
    } else {
        (high >> (dropped - 64), (high << (127 - dropped) << 1) | low)
    };
    let leading = (kept | (rest != 0) as u64) as f64;
    let size = leading * f64::from_bits(((1023 + dropped - FixedSum::FINE_BITS) as u64) << 52);
    if is_negative { -size } else { size }
}

/// The high and the low word of the number of units in `sum`.
#[crate::function]
fn units_of(sum: FixedSum) -> (u64, u64) {
    let (low, carry) = (sum.main << FixedSum::FINE_BITS).overflowing_add(sum.fine);
    let high = (sum.carries << FixedSum::FINE_BITS) | (sum.main >> (64 - FixedSum::FINE_BITS));
    (high.wrapping_add(carry as u64), low)
}

#[crate::function]
fn negated(high: u64, low: u64) -> (u64, u64) {
    ((!high).wrapping_add((low == 0) as u64), low.wrapping_neg())
}
