//! Several indices at once on a CPU, for a kernel that is mostly one loop with the same bounds for all.
//!
//! An optimiser vectorises only innermost loops, and not a float sum along one. So the macro writes such a
//! kernel once more, with a loop over [`LANES`] indices inside that loop. Each index does the same arithmetic
//! in the same order, and its variables live in [`Lanes`].

use super::capture::Inside;
use super::{Captured, Signature};
use std::mem::MaybeUninit;

/// How many indices run together: one vector of `f32`.
pub const LANES: usize = 16;
/// A shorter loop does not repay moving the variables.
const MIN_PASSES: usize = 32;
/// A larger variable would be copied in and out on every pass.
const MAX_VARIABLE_BYTES: usize = 32;

/// One variable of each index.
#[repr(C, align(64))]
pub struct Lanes<T>(pub [MaybeUninit<T>; LANES]);

impl<T> Lanes<T> {
    /// With no values yet.
    pub const EMPTY: Self = Self([const { MaybeUninit::uninit() }; LANES]);

    /// Whether lockstep can afford this variable.
    #[inline(always)]
    pub fn is_small(&self) -> bool {
        size_of::<T>() <= MAX_VARIABLE_BYTES
    }

    /// Sets one index's value.
    #[inline(always)]
    pub fn put(&mut self, lane: usize, value: T) {
        self.0[lane] = MaybeUninit::new(value);
    }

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
    /// Whether it has one.
    const EXISTS: bool = false;

    /// Runs the indices from `first` with no hoisted checks, and sets `values`. Or it runs none, and says so.
    fn run(&self, _captures: Inside<'_, C>, _first: usize, _values: &mut Lanes<T>) -> bool {
        false
    }
}

impl<C: Captured, T> Lockstep<C, T> for () {}

/// The form that the macro wrote.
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
    /// Types the form in lockstep.
    #[inline(always)]
    pub fn together<G: for<'k> Fn(Inside<'k, C>, usize, &mut Lanes<T>) -> bool>(
        &self,
        run: G,
    ) -> Together<G> {
        Together(run)
    }
}
