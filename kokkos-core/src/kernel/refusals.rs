//! Methods that exist only so that calling them is an error which names its cure.
//!
//! Each has a bound that never holds. Its shadow has none, or there would be two errors.
#![allow(missing_docs)] // Each mirrors the method that it is named after.

use crate::value::probe::{Call, never};
use crate::view::{Hoisted, Rank, SharedSpan, SliceArg, Sliceable, Span, SpanMut, ViewRef};
use std::ops::{Index, IndexMut};

/// Brings the shadows into scope, and no name.
pub mod shadows {
    pub use super::RefusedUpdates as _;
}

#[diagnostic::on_unimplemented(
    message = "this view can only be read here",
    label = "a store or an atomic needs a view that the kernel names itself",
    note = "in a function or a method, take a `SharedSpan` as a parameter, and have the kernel \
            pass `bins.shared()`, or `mesh.bins.shared()` for a field",
    note = "for a view behind brackets, bind it before the kernel, as in `let u = &mut levels[l].u;`"
)]
pub trait TakesUpdates<I> {}

#[diagnostic::on_unimplemented(
    message = "a `SharedSpan` cannot be indexed, since other indices may write its elements",
    note = "read with `.load(k)`, and write with `.store(k, v)` or `.atomic_add(k, v)`"
)]
pub trait IndexesShared {}

#[diagnostic::on_unimplemented(
    message = "nothing shows which part of this view the kernel writes",
    note = "write the cuts out, with the kernel's own index among them, as in `u.slice_mut((i, ..))`"
)]
pub trait ShowsCuts {}

#[doc(hidden)]
impl<T, const N: usize> Sliceable<Span<'_, T, N>> {
    pub fn kokkos_slice_mut<S, const M: usize>(&self, _: S) -> SpanMut<'static, T, M>
    where
        S: SliceArg<N, Out = Rank<M>> + ShowsCuts,
    {
        never()
    }

    pub fn slice_mut_marked_kokkos_function<S, const M: usize>(
        &self,
        _: S,
    ) -> Call<SpanMut<'static, T, M>>
    where
        S: SliceArg<N, Out = Rank<M>>,
    {
        never()
    }
}

/// Each row has a method, and a `T` for each of its values.
macro_rules! updates {
    ($($name:ident($($value:ty),*);)*) => {pastey::paste! {$(
        fn $name<I>(&self, _: I, $(_: $value),*) -> T
        where
            (): TakesUpdates<I>,
        {
            never()
        }

        fn [<$name _marked_kokkos_function>]<I>(&self, _: I, $(_: $value),*) -> Call<T> {
            never()
        }
    )*}};
}

/// The updates of a view that is only read.
pub trait RefusedUpdates<T> {
    updates! {
        store(T);
        atomic_add(T);
        atomic_sub(T);
        atomic_min(T);
        atomic_max(T);
        atomic_and(T);
        atomic_or(T);
        atomic_xor(T);
        atomic_exchange(T);
        atomic_compare_exchange(T, T);
    }
}

impl<T, const N: usize> RefusedUpdates<T> for ViewRef<T, N> {}
impl<T, const N: usize> RefusedUpdates<T> for Span<'_, T, N> {}

#[doc(hidden)]
impl<T, I: IndexesShared, const N: usize, const MAY_BE_RANGE: bool>
    Index<Hoisted<I, (), MAY_BE_RANGE>> for SharedSpan<'_, T, N>
{
    type Output = T;

    fn index(&self, _: Hoisted<I, (), MAY_BE_RANGE>) -> &T {
        never()
    }
}

#[doc(hidden)]
impl<T, I: IndexesShared, const N: usize, const MAY_BE_RANGE: bool>
    IndexMut<Hoisted<I, (), MAY_BE_RANGE>> for SharedSpan<'_, T, N>
{
    fn index_mut(&mut self, _: Hoisted<I, (), MAY_BE_RANGE>) -> &mut T {
        never()
    }
}
