//! Runs several indices at once on a CPU, for a kernel that is mostly one loop whose bounds are the
//! same for every index.
//!
//! An optimiser vectorises only innermost loops. It also may not vectorise a float sum along its
//! loop, since that would reorder the additions. So this kernel would stay scalar:
//!
//! ```text
//! let mut sum = 0.0;
//! for j in 0..n { sum += pull(x[i], x[j]); }
//! force[i] = sum;
//! ```
//!
//! The macro therefore writes it once more, with a loop over [`LANES`] indices on the inside:
//!
//! ```text
//! for lane in 0..LANES { sum[lane] = 0.0; }
//! for j in 0..n {
//!     for lane in 0..LANES { sum[lane] += pull(x[first + lane], x[j]); }
//! }
//! for lane in 0..LANES { force[first + lane] = sum[lane]; }
//! ```
//!
//! Each index has a lane of a vector, and does the same arithmetic in the same order as before, so
//! no bit changes. The variables that outlive a pass of the loop, such as `sum`, live in [`Lanes`].

use super::capture::Inside;
use super::{Captured, Signature};
use std::mem::MaybeUninit;

/// How many indices run together: one vector of `f32`.
pub const LANES: usize = 16;
/// The fewest passes of a loop that repay moving the variables into lanes.
const MIN_PASSES: usize = 32;
/// The size of the largest variable that may live in lanes. A larger one would be copied in and out
/// on every pass.
const MAX_VARIABLE_BYTES: usize = 32;

/// One variable of the kernel, with a lane for each of the indices that run together.
#[repr(C, align(64))]
pub struct Lanes<T>(pub [MaybeUninit<T>; LANES]);

impl<T> Lanes<T> {
    /// Lanes that have no values yet.
    pub const EMPTY: Self = Self([const { MaybeUninit::uninit() }; LANES]);

    /// Whether lockstep can afford this variable.
    #[inline(always)]
    pub fn is_small(&self) -> bool {
        size_of::<T>() <= MAX_VARIABLE_BYTES
    }

    /// Sets the value in one lane.
    #[inline(always)]
    pub fn put(&mut self, lane: usize, value: T) {
        self.0[lane] = MaybeUninit::new(value);
    }

    /// Copies the value out of one lane.
    ///
    /// # Safety
    /// The lane has been set, and no earlier copy of its value is used again.
    #[inline(always)]
    pub unsafe fn take(&self, lane: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0[lane].assume_init_read() }
    }
}

/// Whether a loop is long enough for lockstep.
#[inline(always)]
pub fn is_long(passes: &impl Iterator) -> bool {
    passes.size_hint().0 >= MIN_PASSES
}

/// A kernel's form in lockstep, or `()` if it has none.
pub trait Lockstep<C: Captured, T>: Copy + Send + Sync {
    /// Whether the kernel has such a form.
    const EXISTS: bool = false;

    /// Runs the [`LANES`] indices from `first` without their hoisted checks, sets `_values` to
    /// their values, and returns `true`. If lockstep would not pay, it runs none and returns
    /// `false`.
    fn run(&self, _captures: Inside<'_, C>, _first: usize, _values: &mut Lanes<T>) -> bool {
        false
    }
}

impl<C: Captured, T> Lockstep<C, T> for () {}

/// The lockstep form that the macro has written.
#[derive(Clone, Copy)]
pub struct Together<G>(G);

impl<C: Captured, T, G> Lockstep<C, T> for Together<G>
where
    G: for<'k> Fn(Inside<'k, C>, usize, &mut Lanes<T>) -> bool + Copy + Send + Sync,
{
    const EXISTS: bool = true;

    #[inline(always)]
    fn run(&self, captures: Inside<'_, C>, first: usize, values: &mut Lanes<T>) -> bool {
        self.0(captures, first, values)
    }
}

impl<C: Captured, T> Signature<C, T, 1> {
    /// Gives the closure of the lockstep form its parameter types.
    #[inline(always)]
    pub fn together<G: for<'k> Fn(Inside<'k, C>, usize, &mut Lanes<T>) -> bool>(
        &self,
        run: G,
    ) -> Together<G> {
        Together(run)
    }
}
