//! What a view can be indexed with.

use crate::value::probe::Slot;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

mod sealed {
    pub trait Sealed {}

    /// A primitive integer of up to 64 bits.
    pub trait Coordinate: Copy {
        /// The same value in a type that holds them all, so that a fault can quote it exactly.
        fn widen(self) -> i128;
    }
}
pub(crate) use sealed::Coordinate;
use sealed::Sealed;

/// An index into a view of rank `N`: an integer of any type, or an array or tuple of `N` of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot index a view of rank {N}",
    note = "give one integer per axis: `x[i]`, `a[[i, j]]`, `a[(i, j)]`, or `s[[]]` for rank 0",
    note = "a range of `usize` makes a slice of a view of rank 1 that is only read, as in \
            `&x[a..b]`; for any other view, write `a.slice((i, ..))`"
)]
pub trait ViewIndex<const N: usize>: Copy + Sealed {
    /// The index's coordinate on `axis`.
    #[doc(hidden)]
    fn on_axis(&self, axis: usize) -> i128;

    /// Whether the coordinate on `_axis` is already known to be in bounds.
    #[doc(hidden)]
    #[inline(always)]
    fn is_proven(&self, _axis: usize) -> bool {
        false
    }

    /// Whether the coordinate on `_axis` is known to be in bounds of a view that is lent.
    #[doc(hidden)]
    #[inline(always)]
    fn is_predicted(&self, _axis: usize) -> bool {
        false
    }
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Sealed for $integer {}

        impl Coordinate for $integer {
            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
        }

        impl ViewIndex<1> for $integer {
            #[inline(always)]
            fn on_axis(&self, _: usize) -> i128 {
                self.widen()
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl<I, const N: usize> Sealed for [I; N] {}

// An empty array says nothing about its item type. With only this `impl`, rustc infers `usize`, so
// `s[[]]` needs no annotation.
impl ViewIndex<0> for [usize; 0] {
    fn on_axis(&self, axis: usize) -> i128 {
        self[axis].widen()
    }
}

impl Sealed for () {}

impl ViewIndex<0> for () {
    fn on_axis(&self, axis: usize) -> i128 {
        [].on_axis(axis)
    }
}

/// Implements [`ViewIndex`] for the array and the tuple of each rank. After the rank, a row lists a
/// type parameter and a position for each item of the tuple.
macro_rules! ranks {
    ($($rank:literal: $($integer:ident $axis:tt)*;)*) => {$(
        impl<I: Coordinate> ViewIndex<$rank> for [I; $rank] {
            #[inline(always)]
            fn on_axis(&self, axis: usize) -> i128 {
                self[axis].widen()
            }
        }

        impl<$($integer),*> Sealed for ($($integer,)*) {}

        impl<$($integer: Coordinate),*> ViewIndex<$rank> for ($($integer,)*) {
            #[inline(always)]
            fn on_axis(&self, axis: usize) -> i128 {
                [$(self.$axis.widen()),*][axis]
            }
        }
    )*};
}
ranks! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

/// An index whose check on some axes was done once for the whole loop.
///
/// The macro wraps the subscripts of marked code in this type. In `a[[i + 1, column[i]]]`, the
/// launch can check `i + 1` for all indices in advance, but not `column[i]`, so the mask of axes is
/// `0b01`.
///
/// rustc infers `L` from the one `Index` that fits. It is `()` for ours, and names the callee for a
/// type's own, which is how a [probe](crate::value::probe) finds that. Only a subscript that
/// `MAY_BE_RANGE` has several to choose from, so that all others can be of a type that is not known
/// yet.
#[derive(Clone, Copy, Debug)]
pub struct Hoisted<I, L = (), const MAY_BE_RANGE: bool = false> {
    callee: PhantomData<L>,
    index: I,
    /// Bit `k` is set if the check of axis `k` can be skipped.
    proven: u8,
    /// The same, but only for a view that a kernel's fast loop has lent to a marked function.
    predicted: u8,
}

impl<I, L> Hoisted<I, L> {
    /// Skips the check of each axis in the mask `axes`, if `fast`.
    ///
    /// # Safety
    /// If `fast`, `index` is in bounds on those axes of the view that it is used with.
    #[inline(always)]
    pub unsafe fn new(fast: bool, axes: u8, index: I) -> Self {
        Self {
            callee: PhantomData,
            index,
            proven: if fast { axes } else { 0 },
            predicted: 0,
        }
    }

    /// The form for a marked function, which does not know who has called it. It skips the check of
    /// each axis in the mask `axes` if the view is lent.
    ///
    /// # Safety
    /// The function's syntax has these axes as predicted, so that a launch proves them before it
    /// lends a view.
    #[inline(always)]
    pub unsafe fn predicted(axes: u8, index: I) -> Self {
        Self {
            callee: PhantomData,
            index,
            proven: 0,
            predicted: axes,
        }
    }

    /// Also skips the checks in the mask `axes`, if `fits`. This is for the checks that a `for`
    /// loop inside the kernel has done for its whole range.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    #[inline(always)]
    pub unsafe fn and(self, fits: bool, axes: u8) -> Self {
        let also_proven = if fits { axes } else { 0 };
        Self {
            proven: self.proven | also_proven,
            ..self
        }
    }

    /// The same subscript, for a place where it may be a range.
    #[inline(always)]
    pub fn or_range(self) -> Hoisted<I, L, true> {
        Hoisted {
            callee: PhantomData,
            index: self.index,
            proven: self.proven,
            predicted: self.predicted,
        }
    }

    /// Skips no check. A `ViewRef` can be indexed only with a `Hoisted`, and only the macros make
    /// one, so only marked code can index a `ViewRef`.
    #[inline(always)]
    pub fn checked(index: I) -> Self {
        Self {
            callee: PhantomData,
            index,
            proven: 0,
            predicted: 0,
        }
    }
}

impl<I, L, const MAY_BE_RANGE: bool> Hoisted<I, L, MAY_BE_RANGE> {
    /// The bare index, for use with anything that the launch has not checked it against.
    #[inline(always)]
    pub fn unproven(self) -> I {
        self.index
    }

    /// Makes a probe's slot record the callee.
    pub fn recorded_in(self, _: Slot<(), L>) -> Self {
        self
    }
}

impl<I, const MAY_BE_RANGE: bool> Sealed for Hoisted<I, (), MAY_BE_RANGE> {}

#[diagnostic::do_not_recommend]
impl<I: ViewIndex<N>, const N: usize, const MAY_BE_RANGE: bool> ViewIndex<N>
    for Hoisted<I, (), MAY_BE_RANGE>
{
    #[inline(always)]
    fn on_axis(&self, axis: usize) -> i128 {
        self.index.on_axis(axis)
    }

    #[inline(always)]
    fn is_proven(&self, axis: usize) -> bool {
        (self.proven >> axis) & 1 != 0
    }

    #[inline(always)]
    fn is_predicted(&self, axis: usize) -> bool {
        (self.predicted >> axis) & 1 != 0
    }
}

// The macro cannot tell a captured array from a view, so it wraps the subscripts of both. The
// launch has checked only the views, so arrays keep their own check.
impl<T, const MAY_BE_RANGE: bool> Index<Hoisted<usize, (), MAY_BE_RANGE>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: Hoisted<usize, (), MAY_BE_RANGE>) -> &T {
        &self[at.index]
    }
}

impl<T, const MAY_BE_RANGE: bool> IndexMut<Hoisted<usize, (), MAY_BE_RANGE>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: Hoisted<usize, (), MAY_BE_RANGE>) -> &mut T {
        &mut self[at.index]
    }
}
