//! Reducers that pick one of the values.

use super::{BLOCK, Position, Reducer, Trusted};
use crate::value::device_data::{constant_of, plain_struct};
use crate::value::number::{Element, Primitive, Scalar, zeroed};
use kokkos_ir::{BuiltinReducer, Reduction};
use std::mem::offset_of;

/// The smallest value. A NaN beats every number, and −0 is below +0. No values give the type's
/// largest.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// assert_eq!(parallel_reduce("least", space.range(2..5), Min, kernel!(|i| i * i))?, 4);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Min;

/// The largest value. A NaN beats every number, and +0 is above −0. No values give the type's
/// smallest.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// assert_eq!(parallel_reduce("most", space.range(2..5), Max, kernel!(|i| i * i))?, 16);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Max;

/// The value that [`Min`] picks and its lowest index, or `None` for an empty range.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [3], &[5, 2, 2])?;
/// let least = parallel_reduce("least", space.range(0..3), MinLoc, kernel!(|i| x[i]))?;
/// assert_eq!(least, Some((2, 1)));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MinLoc;

/// The value that [`Max`] picks and its lowest index, or `None` for an empty range.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let grid = space.md_range([0..2, 0..3]);
/// let highest = parallel_reduce("highest", grid, MaxLoc, kernel!(|i, j| i + j))?;
/// assert_eq!(highest, Some((3, [1, 2])));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MaxLoc;

/// What [`MinLoc`] and [`MaxLoc`] store in a view.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut least = View::<Loc<usize>, 0>::zeros(&space, "least", [])?;
/// let values = kernel!(|i| i.abs_diff(3) + 1);
/// parallel_reduce_into("least", space.range(0..5), MinLoc, values, &mut least)?;
/// assert_eq!((least.get([])?.value, least.get([])?.index), (1, 3));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Loc<T, I = usize> {
    /// The value.
    pub value: T,
    /// Its lowest index.
    pub index: I,
    /// Whether the range had any index.
    pub found: bool,
}

plain_struct! {
    Loc<T: Scalar, I: Position> {
        value: T,
        index: I,
        found: bool,
    }
}

// SAFETY: its fields are elements, and it has the layout of the C struct that it describes.
unsafe impl<T: Scalar, I: Position> Element for Loc<T, I> {
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
        T::for_each_primitive(start, visit);
        I::for_each_primitive(start + offset_of!(Self, index), visit);
        bool::for_each_primitive(start + offset_of!(Self, found), visit);
    }
}

/// The first position in a block that has the largest value if `MAX`, or else the smallest.
///
/// One pass finds the best key, and a second finds where that first occurs. Each is a plain minimum
/// with no early exit, so both vectorise, which one pass that tracked both would not.
#[inline(always)]
fn winner<T: Scalar, const MAX: bool>(value: impl Fn(usize) -> T) -> usize {
    let key = |position: u32| value(position as usize).key::<MAX>();
    let mut best = key(0);
    for position in 0..BLOCK as u32 {
        best = best.min(key(position));
    }
    let mut first = u32::MAX;
    for position in 0..BLOCK as u32 {
        let is_best = key(position) == best;
        first = first.min(if is_best { position } else { u32::MAX });
    }
    first as usize
}

/// Implements a reducer that picks a value, and its partner that also gives the value's index.
macro_rules! extremes {
    ($($plain:ident, $located:ident { is_max: $max:literal, identity: $identity:ident })*) => {$(
        impl<T: Scalar, I: Position> Reducer<T, I> for $plain {
            const IS_EXACT: Trusted<bool> = Trusted(true);
            type Partial = T;
            type Output = T;

            fn identity(&self) -> T {
                T::$identity
            }

            #[inline(always)]
            fn lift(&self, value: T, _: I) -> T {
                value
            }

            #[inline(always)]
            fn join(&self, left: T, right: T) -> T {
                // A tie goes to the left, so of several NaNs the first is the result.
                if right.key::<$max>() < left.key::<$max>() {
                    right
                } else {
                    left
                }
            }

            fn finish(&self, total: T) -> T {
                total
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                Reduction::Builtin(BuiltinReducer::$plain, constant_of(&T::$identity))
            }

            #[inline(always)]
            fn block(&self, value: impl Fn(usize) -> T, _: I) -> Trusted<T> {
                Trusted(value(winner::<T, $max>(&value)))
            }
        }

        impl<T: Scalar, I: Position> Reducer<T, I> for $located {
            const IS_EXACT: Trusted<bool> = Trusted(true);
            type Partial = Loc<T, I>;
            type Output = Option<(T, I)>;

            fn identity(&self) -> Loc<T, I> {
                Loc {
                    value: T::$identity,
                    index: zeroed(),
                    found: false,
                }
            }

            #[inline(always)]
            fn lift(&self, value: T, index: I) -> Loc<T, I> {
                Loc {
                    value,
                    index,
                    found: true,
                }
            }

            #[inline(always)]
            fn join(&self, left: Loc<T, I>, right: Loc<T, I>) -> Loc<T, I> {
                // A tie goes to the left, which has the lower index. An empty left side must lose
                // even a tie, since a real value can equal the identity's.
                if !left.found || right.value.key::<$max>() < left.value.key::<$max>() {
                    right
                } else {
                    left
                }
            }

            fn finish(&self, total: Loc<T, I>) -> Self::Output {
                total.found.then_some((total.value, total.index))
            }

            fn mark_this_impl_with_kokkos_function() -> Reduction {
                let identity = Reducer::<T, I>::identity(&Self);
                Reduction::Builtin(BuiltinReducer::$located, constant_of(&identity))
            }

            #[inline(always)]
            fn block(&self, value: impl Fn(usize) -> T, first: I) -> Trusted<Loc<T, I>> {
                let position = winner::<T, $max>(&value);
                Trusted(self.lift(value(position), first.ahead(position)))
            }
        }
    )*};
}
extremes! {
    Min, MinLoc { is_max: false, identity: HIGHEST }
    Max, MaxLoc { is_max: true, identity: LOWEST }
}
