//! Runs several indices at once on a CPU, for a kernel that spends its time in loops of its own.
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
//! The macro therefore writes it once more, with a loop over several indices on the inside:
//!
//! ```text
//! for lane in 0..count { sum[lane] = 0.0; }
//! for j in 0..n {
//!     for lane in 0..count { sum[lane] += pull(x[first + lane], x[j]); }
//! }
//! for lane in 0..count { force[first + lane] = sum[lane]; }
//! ```
//!
//! Each index has a lane of a vector, and does the same arithmetic in the same order as before, so
//! no bit changes. The variables that outlive a pass of the loop, such as `sum`, live in [`Lanes`].

use super::capture::Inside;
use super::{Captured, Signature};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};

/// Whether this build has the forms at all. A debug build would only be slower with them.
pub const IS_COMPILED: bool = !cfg!(debug_assertions);
/// The size of the largest variable that may live in lanes.
const MAX_VARIABLE_BYTES: usize = 32;

/// One variable of the kernel, with a lane for each of the indices that run together.
///
/// A value is cut into *words* as large as its alignment, and the same word of all lanes lies
/// together. So `[f64; 3]` is kept as three rows of numbers, which vectors load with no shuffles.
#[repr(C, align(64))]
pub struct Lanes<T, const WIDTH: usize>([MaybeUninit<T>; WIDTH]);

impl<T, const WIDTH: usize> Lanes<T, WIDTH> {
    const WORD: usize = align_of::<T>();
    const WORDS: usize = size_of::<T>() / Self::WORD;

    /// Lanes that have no values yet.
    pub const EMPTY: Self = Self([const { MaybeUninit::uninit() }; WIDTH]);

    /// Whether lockstep can afford to copy this variable in and out on every pass.
    #[inline(always)]
    pub fn is_affordable(&self) -> bool {
        size_of::<T>() <= MAX_VARIABLE_BYTES && !needs_drop::<T>()
    }

    /// Sets the value in one lane.
    #[inline(always)]
    pub fn put(&mut self, lane: usize, value: T) {
        assert!(lane < WIDTH);
        // SAFETY: that has just been checked.
        unsafe { self.put_unchecked(lane, value) }
    }

    /// As [`put`](Self::put), where the optimiser could not see that the lane exists.
    ///
    /// # Safety
    /// `lane` is less than `WIDTH`.
    #[inline(always)]
    pub unsafe fn put_unchecked(&mut self, lane: usize, value: T) {
        let value = MaybeUninit::new(value);
        let from = value.as_ptr().cast::<u8>();
        let rows = self.0.as_mut_ptr();
        // SAFETY: the caller's promise. The rows together are as large as the array.
        unsafe {
            if const { Self::WORDS == 1 } {
                return rows.add(lane).write(value);
            }
            for word in 0..Self::WORDS {
                let to = rows.byte_add((word * WIDTH + lane) * Self::WORD);
                from.add(word * Self::WORD)
                    .copy_to_nonoverlapping(to.cast(), Self::WORD);
            }
        }
    }

    /// Copies the value out of one lane.
    ///
    /// # Safety
    /// The lane has been set, and no earlier copy of its value is used again.
    #[inline(always)]
    pub unsafe fn take(&self, lane: usize) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        let to = value.as_mut_ptr().cast::<u8>();
        let rows = self.0.as_ptr();
        // SAFETY: the caller's promise, and these are the places where the words were put.
        unsafe {
            if const { Self::WORDS == 1 } {
                return rows.add(lane).read().assume_init();
            }
            for word in 0..Self::WORDS {
                let from = rows.byte_add((word * WIDTH + lane) * Self::WORD);
                to.add(word * Self::WORD)
                    .copy_from_nonoverlapping(from.cast(), Self::WORD);
            }
            value.assume_init()
        }
    }
}

/// Makes rustc give one type to all the copies of a variable that a form computes more than once.
pub struct Witness<T>(PhantomData<fn() -> T>);

impl<T> Witness<T> {
    /// One whose type is yet to be inferred.
    pub const UNKNOWN: Self = Self(PhantomData);

    /// Says that `_copy` has this type.
    #[inline(always)]
    pub fn sees(&self, _copy: &T) {}
}

/// Whether a loop has `least` passes or more.
#[inline(always)]
pub fn is_long(passes: impl Iterator, least: usize) -> bool {
    passes.size_hint().0 >= least
}

/// How many of `len` indices run together, in a form with at most `width` lanes.
#[inline(always)]
pub fn count(len: usize, width: usize) -> usize {
    len.min(width)
}

/// The index in `lane`. The lanes lie along the last axis.
#[inline(always)]
pub fn index<const R: usize>(mut first: [usize; R], lane: usize) -> [usize; R] {
    first[R - 1] = first[R - 1].wrapping_add(lane);
    first
}

/// A kernel's form in lockstep, or `()` if it has none.
pub trait Lockstep<C: Captured, T, const R: usize>: Copy + Send + Sync {
    /// Whether the kernel has such a form.
    const EXISTS: bool = false;

    /// Whether it is a team kernel.
    const IS_TEAM: bool = false;

    /// Runs some of the indices from `_first` without their hoisted checks, sets as many of
    /// `_values` to their values, and returns their number. That is 0 if lockstep would not pay.
    fn run(
        &self,
        _captures: Inside<'_, C>,
        _first: [usize; R],
        _values: &mut [MaybeUninit<T>],
    ) -> usize {
        0
    }
}

impl<C: Captured, T, const R: usize> Lockstep<C, T, R> for () {}

/// What a team kernel has in place of a form. Those are inside its loops.
#[derive(Clone, Copy)]
pub struct InTeamLoops;

impl<C: Captured, T, const R: usize> Lockstep<C, T, R> for InTeamLoops {
    const IS_TEAM: bool = true;
}

/// The lockstep form that the macro has written.
#[derive(Clone, Copy)]
pub struct Together<G>(G);

impl<C: Captured, T, G, const R: usize> Lockstep<C, T, R> for Together<G>
where
    G: for<'k> Fn(Inside<'k, C>, [usize; R], &mut [MaybeUninit<T>]) -> usize + Copy + Send + Sync,
{
    const EXISTS: bool = IS_COMPILED;

    #[inline(always)]
    fn run(
        &self,
        captures: Inside<'_, C>,
        first: [usize; R],
        values: &mut [MaybeUninit<T>],
    ) -> usize {
        self.0(captures, first, values)
    }
}

impl<C: Captured, T, const R: usize> Signature<C, T, R> {
    /// Gives the closure of the lockstep form its parameter types.
    #[inline(always)]
    pub fn together<G>(&self, run: G) -> Together<G>
    where
        G: for<'k> Fn(Inside<'k, C>, [usize; R], &mut [MaybeUninit<T>]) -> usize,
    {
        Together(run)
    }
}
