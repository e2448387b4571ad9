//! Runs a loop over gathered elements in stages, so that its arithmetic is vectorised.
//!
//! A loop over an atom's neighbours has three obstacles: its subscripts must be checked one by one,
//! its sum must be made in order, and its branch cannot be predicted.
//!
//! ```text
//! for k in 0..count[i] {
//!     let d = here - x[list[[i, k]]];
//!     if d.norm2() < CUT { f += force(d) }
//! }
//! ```
//!
//! The macro *splits* it. A *group* of passes goes through each of these stages before the next, with
//! a lane of each buffer for each pass:
//!
//! 1. **Load** the elements. A subscript out of bounds only ends the group.
//! 2. **Compute** the `let`s and the condition. This loop has no checks and no order.
//! 3. **Select** the lanes whose condition holds, with no branch.
//! 4. **Finish** those passes, in order.
//!
//! The user's own loop then runs whatever is left, and so meets any fault just where it would have.

use super::ByValue;
use super::lockstep::Lanes;
use crate::view::{OwnRows, Span, ViewIndex};
use std::ops::Range;

/// The most passes of a group.
pub const GROUP: usize = 128;
/// Fewer passes than this do not repay the buffers.
pub const MIN_GROUP: usize = 12;
/// The second stage runs a multiple of this many lanes, so that it needs no scalar loop for the rest.
const VECTOR: usize = 8;

/// One value for each pass of a group.
pub type Buffer<T> = Lanes<T, { GROUP + VECTOR }>;

/// Whether enough of `items` are left for a group.
#[inline(always)]
pub fn has_group<I>(items: &Range<I>) -> bool
where
    Range<I>: Iterator,
{
    items.size_hint().0 >= MIN_GROUP
}

/// The first of `items`, each with its lane.
#[inline(always)]
pub fn next_group<I: Copy>(items: &Range<I>) -> impl Iterator<Item = (usize, I)> + use<I>
where
    Range<I>: Iterator<Item = I>,
{
    (0..GROUP).zip(items.clone())
}

/// Removes the first `count` of `items`, which is one or more.
#[inline(always)]
pub fn skip<I>(items: &mut Range<I>, count: usize)
where
    Range<I>: Iterator,
{
    items.nth(count - 1);
}

/// Copies `value`, whose type the macro does not know to be `Copy`.
///
/// # Safety
/// The type needs no drop, and is not a mutable reference.
#[inline(always)]
pub unsafe fn copy<T>(value: &T) -> T {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::read(value) }
}

/// What a subscript of a capture leads to, as a buffer holds it.
pub trait Load<'a> {
    /// A copy, or for a row, a reference.
    type Loaded;

    /// # Safety
    /// As for [`copy`].
    unsafe fn load(&'a self) -> Self::Loaded;
}

impl<T> Load<'_> for T {
    type Loaded = T;

    #[inline(always)]
    unsafe fn load(&self) -> T {
        // SAFETY: the caller's promise.
        unsafe { copy(self) }
    }
}

impl<'a, T: 'a> Load<'a> for [T] {
    type Loaded = &'a [T];

    #[inline(always)]
    unsafe fn load(&'a self) -> &'a [T] {
        self
    }
}

/// The lanes that the second stage runs, for a group of `count` passes.
#[inline(always)]
pub fn padded(count: usize) -> Range<usize> {
    0..(count + VECTOR - 1) & !(VECTOR - 1)
}

/// Repeats the last of the `count` values of `buffer` in the other lanes of [`padded`].
///
/// # Safety
/// So many lanes are set, from one to [`GROUP`], and their values can be [copied](copy).
#[inline(always)]
pub unsafe fn pad<T>(buffer: &mut Buffer<T>, count: usize) {
    for lane in count..count + VECTOR - 1 {
        // SAFETY: the caller's promise, and a buffer has so many lanes beyond a group.
        unsafe { buffer.put_unchecked(lane, buffer.take(count - 1)) };
    }
}

/// Those of the first `count` lanes whose condition holds, in order. `chosen` is room for them.
///
/// # Safety
/// So many `conditions` are set, at most [`GROUP`].
#[inline(always)]
pub unsafe fn select<'a>(
    conditions: &Buffer<bool>,
    count: usize,
    chosen: &'a mut Buffer<u8>,
) -> impl Iterator<Item = usize> + use<'a> {
    let mut len = 0;
    for lane in 0..count {
        // Every lane is written, and one that is not wanted is overwritten by the next.
        // SAFETY: the caller's promise, and `len` is at most `lane`.
        unsafe {
            chosen.put_unchecked(len, lane as u8);
            len += usize::from(conditions.take(lane));
        }
    }
    // SAFETY: the loop has set so many.
    (0..len).map(|position| usize::from(unsafe { chosen.take(position) }))
}

/// A capture that is only read, as a body holds it. The macro cannot tell which are views, so every
/// kind has this trait.
pub trait Contains<I> {
    /// Whether `_index` is in bounds, if this is a view. The subscripts of an array are proved before
    /// a loop may be split.
    #[inline(always)]
    fn contains(&self, _index: &I) -> bool {
        true
    }
}

impl<T: ?Sized, I> Contains<I> for &T {}
impl<T: ?Sized, I> Contains<I> for ByValue<&T> {}
impl<T, I> Contains<I> for ByValue<OwnRows<'_, T>> {}

impl<T, I: ViewIndex<N>, const N: usize> Contains<I> for ByValue<Span<'_, T, N>> {
    #[inline(always)]
    fn contains(&self, index: &I) -> bool {
        let extents = self.0.extents();
        let mut is_inside = true;
        for (axis, extent) in extents.into_iter().enumerate() {
            // As a `u64`, a negative index is larger than any extent.
            is_inside &= (index.on_axis(axis) as u64) < extent as u64;
        }
        is_inside
    }
}
