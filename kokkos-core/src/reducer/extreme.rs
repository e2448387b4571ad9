//! Reducers that pick one of the values.

use super::{BLOCK, Reducer};
use crate::ir::Reduction;
use crate::{Element, Scalar};

/// The smallest value. A NaN beats every number, and −0 is below +0. No values give the type's largest.
#[derive(Clone, Copy, Debug)]
pub struct Min;

/// The largest value. A NaN beats every number, and +0 is above −0. No values give the type's smallest.
#[derive(Clone, Copy, Debug)]
pub struct Max;

/// The value that [`Min`] picks and its lowest index, or `None` for an empty range.
#[derive(Clone, Copy, Debug)]
pub struct MinLoc;

/// The value that [`Max`] picks and its lowest index, or `None` for an empty range.
#[derive(Clone, Copy, Debug)]
pub struct MaxLoc;

/// What [`MinLoc`] and [`MaxLoc`] store in a view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Loc<T> {
    /// The value.
    pub value: T,
    /// Its lowest index.
    pub index: usize,
    /// Whether the range had any index.
    pub found: bool,
}

crate::ir::plain_struct!(Loc<T: Scalar> { value: T, index: usize, found: bool });

// SAFETY: its fields are elements, and it has the layout of the C struct that it describes.
unsafe impl<T: Scalar> Element for Loc<T> {}

/// The position of the winner. Two passes without an early exit, because those vectorise.
#[inline(always)]
fn winner<T: Scalar, const MAX: bool>(value: impl Fn(usize) -> T) -> usize {
    let key = |position: u32| value(position as usize).key::<MAX>();
    let mut best = key(0);
    for position in 0..BLOCK as u32 {
        best = best.min(key(position));
    }
    let mut first = u32::MAX;
    for position in 0..BLOCK as u32 {
        first = first.min(if key(position) == best { position } else { u32::MAX });
    }
    first as usize
}

macro_rules! extremes {
    ($($plain:ident, $located:ident, $max:literal, $identity:ident;)*) => {$(
        impl<T: Scalar> Reducer<T> for $plain {
            type Partial = T;
            type Output = T;

            fn identity(&self) -> T {
                T::$identity
            }

            #[inline(always)]
            fn lift(&self, value: T, _: usize) -> T {
                value
            }

            #[inline(always)]
            fn join(&self, left: T, right: T) -> T {
                if right.key::<$max>() < left.key::<$max>() { right } else { left }
            }

            fn finish(&self, total: T) -> T {
                total
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Builtin(stringify!($plain))
            }

            #[inline(always)]
            fn block(&self, value: impl Fn(usize) -> T, _: usize) -> T {
                value(winner::<T, $max>(&value))
            }
        }

        impl<T: Scalar> Reducer<T> for $located {
            type Partial = Loc<T>;
            type Output = Option<(T, usize)>;

            fn identity(&self) -> Loc<T> {
                Loc { value: T::$identity, index: 0, found: false }
            }

            #[inline(always)]
            fn lift(&self, value: T, index: usize) -> Loc<T> {
                Loc { value, index, found: true }
            }

            #[inline(always)]
            fn join(&self, left: Loc<T>, right: Loc<T>) -> Loc<T> {
                if !left.found || right.value.key::<$max>() < left.value.key::<$max>() { right } else { left }
            }

            fn finish(&self, total: Loc<T>) -> Self::Output {
                total.found.then_some((total.value, total.index))
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Builtin(stringify!($located))
            }

            #[inline(always)]
            fn block(&self, value: impl Fn(usize) -> T, first: usize) -> Loc<T> {
                let position = winner::<T, $max>(&value);
                self.lift(value(position), first + position)
            }
        }
    )*};
}
extremes! {
    Min, MinLoc, false, HIGHEST;
    Max, MaxLoc, true, LOWEST;
}
