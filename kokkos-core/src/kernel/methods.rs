//! Shadows of the methods that a kernel may call. `x.sqrt()` becomes
//! `x.sqrt_marked_kokkos_function()` in the probe, so a method that devices lack is a compile error
//! at its name.
//!
//! Those of numbers are made from the compiler's table of intrinsics. The ones here have signatures
//! that a row cannot state, and each has its row in that table's `STRUCTURAL` part.
#![allow(missing_docs, clippy::wrong_self_convention)] // Each mirrors the method that it is named after.

pub use crate::value::number::shadows::{ComplexMethods, FloatMethods, IntegerMethods};
pub use crate::value::number::shadows::{ScalarMethods, SignedMethods, UnsignedMethods};
use crate::value::probe::Call;
use crate::view::{
    OwnRows, OwnSpan, Rows, ScatterSpan, SharedSpan, Span, SpanMut, ViewIndex, ViewRef,
};
use std::ops::{Range, RangeInclusive};

/// Brings every shadow into scope, and no name.
pub mod shadows {
    pub use super::{BoolMethods as _, ComplexMethods as _, MapMethods as _, OptionMethods as _};
    pub use super::{CloneShadow as _, FieldsShadow as _};
    pub use super::{FloatMethods as _, IntegerMethods as _, ScalarMethods as _};
    pub use super::{
        SequenceMethods as _, SharedMethods as _, SignedMethods as _, SpanMethods as _,
        UnsignedMethods as _,
    };
}

pub trait SequenceMethods {
    fn len_marked_kokkos_function(&self) -> Call<usize> {
        Call::SHADOW
    }

    fn is_empty_marked_kokkos_function(&self) -> Call<bool> {
        Call::SHADOW
    }
}

pub trait SpanMethods {
    type Extents;

    fn extents_marked_kokkos_function(&self) -> Call<Self::Extents> {
        Call::SHADOW
    }

    fn extent_marked_kokkos_function(&self, _: usize) -> Call<usize> {
        Call::SHADOW
    }
}

impl<T, const N: usize> SequenceMethods for [T; N] {}
impl<T> SequenceMethods for [T] {}
impl<T> SequenceMethods for Rows<'_, T> {}
impl<T> SequenceMethods for OwnRows<'_, T> {}

macro_rules! spans {
    ($($span:ty),*) => {$(
        impl<T, const N: usize> SequenceMethods for $span {}

        impl<T, const N: usize> SpanMethods for $span {
            type Extents = [usize; N];
        }
    )*};
}
spans!(ScatterSpan<'_, T, N>, SharedSpan<'_, T, N>, Span<'_, T, N>, SpanMut<'_, T, N>, OwnSpan<'_, T, N>, ViewRef<T, N>);

macro_rules! updates {
    ($($method:ident)*) => {$(
        fn $method(&self, _: impl ViewIndex<N>, _: T) -> Call<T> {
            Call::SHADOW
        }
    )*};
}

pub trait SharedMethods<T, const N: usize> {
    updates! {
        atomic_add_marked_kokkos_function
        atomic_sub_marked_kokkos_function
        atomic_min_marked_kokkos_function
        atomic_max_marked_kokkos_function
        atomic_and_marked_kokkos_function
        atomic_or_marked_kokkos_function
        atomic_xor_marked_kokkos_function
        atomic_exchange_marked_kokkos_function
    }

    fn atomic_compare_exchange_marked_kokkos_function(
        &self,
        _: impl ViewIndex<N>,
        _: T,
        _: T,
    ) -> Call<T> {
        Call::SHADOW
    }

    fn load_marked_kokkos_function(&self, _: impl ViewIndex<N>) -> Call<T> {
        Call::SHADOW
    }

    fn store_marked_kokkos_function(&self, _: impl ViewIndex<N>, _: T) -> Call<()> {
        Call::SHADOW
    }

    fn shared_marked_kokkos_function(&self) -> Call<SharedSpan<'static, T, N>> {
        Call::SHADOW
    }
}

impl<T, const N: usize> SharedMethods<T, N> for SharedSpan<'_, T, N> {}
impl<T, const N: usize> SharedMethods<T, N> for OwnSpan<'_, T, N> {}

pub trait OptionMethods: Sized {
    type Value;

    fn is_some_marked_kokkos_function(&self) -> Call<bool> {
        Call::SHADOW
    }

    fn is_none_marked_kokkos_function(&self) -> Call<bool> {
        Call::SHADOW
    }

    fn unwrap_marked_kokkos_function(self) -> Call<Self::Value> {
        Call::SHADOW
    }

    fn unwrap_or_marked_kokkos_function(self, _: Self::Value) -> Call<Self::Value> {
        Call::SHADOW
    }

    fn or_marked_kokkos_function(self, _: Self) -> Call<Self> {
        Call::SHADOW
    }
}

impl<T> OptionMethods for Option<T> {
    type Value = T;
}

pub trait CloneShadow: Sized {
    fn clone_marked_kokkos_function(&self) -> Call<Self> {
        Call::SHADOW
    }
}

impl<T> CloneShadow for Range<T> {}
impl<T> CloneShadow for RangeInclusive<T> {}

/// The start and the end of a range, and whether it is used up, which std keeps private.
pub trait FieldsShadow<T> {
    fn kokkos_fields_marked_kokkos_function(&self) -> Call<(T, T, bool)> {
        Call::SHADOW
    }
}

impl<T> FieldsShadow<T> for RangeInclusive<T> {}

pub trait BoolMethods: Sized {
    fn then_some_marked_kokkos_function<T>(self, _: T) -> Call<Option<T>> {
        Call::SHADOW
    }
}

impl BoolMethods for bool {}

pub trait MapMethods<T>: Sized {
    type Mapped<U>;

    fn map_marked_kokkos_function<U>(self, _: impl FnMut(T) -> U) -> Call<Self::Mapped<U>> {
        Call::SHADOW
    }
}

impl<T> MapMethods<T> for Option<T> {
    type Mapped<U> = Option<U>;
}

impl<T, const N: usize> MapMethods<T> for [T; N] {
    type Mapped<U> = [U; N];
}

/// Shadows of std's free functions.
pub mod functions {
    use super::{Call, IntegerMethods};

    pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(_: F) -> Call<[T; N]> {
        Call::SHADOW
    }

    pub fn swap<T>(_: &mut T, _: &mut T) -> Call<()> {
        Call::SHADOW
    }

    pub fn min<T: IntegerMethods>(_: T, _: T) -> Call<T> {
        Call::SHADOW
    }

    pub use min as max;
}
