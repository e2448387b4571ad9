//! What a view can be indexed with.

use std::ops::{Index, IndexMut};

mod sealed {
    pub trait Sealed {}

    pub trait Integer: Copy {
        fn widen(self) -> i128;
    }
}
pub(crate) use sealed::Integer;
use sealed::Sealed;

/// An index into a view of rank `N`: an integer of any type, or an array or tuple of `N` of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot index a view of rank {N}",
    note = "give one integer per axis: `x[i]`, `a[[i, j]]`, `a[(i, j)]`, or `s[[]]` for rank 0"
)]
pub trait ViewIndex<const N: usize>: Copy + Sealed {
    #[doc(hidden)]
    fn on_axis(&self, axis: usize) -> i128;

    #[doc(hidden)]
    #[inline(always)]
    fn is_proven(&self, _axis: usize) -> bool {
        false
    }
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Sealed for $integer {}

        impl Integer for $integer {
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

// One integer type only, so that `s[[]]` needs no annotation.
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

macro_rules! ranks {
    ($($rank:literal: $($integer:ident $axis:tt)*;)*) => {$(
        impl<I: Integer> ViewIndex<$rank> for [I; $rank] {
            #[inline(always)]
            fn on_axis(&self, axis: usize) -> i128 {
                self[axis].widen()
            }
        }

        impl<$($integer),*> Sealed for ($($integer,)*) {}

        impl<$($integer: Integer),*> ViewIndex<$rank> for ($($integer,)*) {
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
#[derive(Clone, Copy, Debug)]
pub struct Hoisted<I> {
    index: I,
    proven: u8,
}

impl<I> Hoisted<I> {
    /// Skips the check of each axis in the mask `axes`, if `fast`.
    ///
    /// # Safety
    /// If `fast`, `index` is in bounds on those axes of the view that it is used with.
    #[inline(always)]
    pub unsafe fn new(fast: bool, axes: u8, index: I) -> Self {
        Self {
            index,
            proven: if fast { axes } else { 0 },
        }
    }

    /// Also skips the checks in the mask `axes`, if `fits`.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    #[inline(always)]
    pub unsafe fn and(self, fits: bool, axes: u8) -> Self {
        Self {
            proven: self.proven | if fits { axes } else { 0 },
            ..self
        }
    }

    /// The index itself, for what the launch has not checked.
    #[inline(always)]
    pub(super) fn unproven(self) -> I {
        self.index
    }

    /// Skips no check. Only marked code makes one, which is how it alone can index a `ViewRef`.
    #[inline(always)]
    pub fn checked(index: I) -> Self {
        Self { index, proven: 0 }
    }
}

impl<I> Sealed for Hoisted<I> {}

#[diagnostic::do_not_recommend]
impl<I: ViewIndex<N>, const N: usize> ViewIndex<N> for Hoisted<I> {
    #[inline(always)]
    fn on_axis(&self, axis: usize) -> i128 {
        self.index.on_axis(axis)
    }

    #[inline(always)]
    fn is_proven(&self, axis: usize) -> bool {
        self.proven >> axis & 1 != 0
    }
}

// The macro cannot tell a captured array from a view. Arrays keep their check.
impl<T> Index<Hoisted<usize>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: Hoisted<usize>) -> &T {
        &self[at.index]
    }
}

impl<T> IndexMut<Hoisted<usize>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: Hoisted<usize>) -> &mut T {
        &mut self[at.index]
    }
}
