//! Shadows of the methods that a kernel may call. `x.sqrt()` becomes `x.sqrt_in_kernel()` in the
//! probe, so a method that devices lack is a compile error at its name.
//!
//! Those of numbers are made from the compiler's table of intrinsics. The ones here have signatures
//! that a row cannot state, and each has its row in that table's `STRUCTURAL` part.
#![allow(missing_docs, clippy::wrong_self_convention)] // Each mirrors the method that it is named after.

pub use crate::value::number::shadows::{ComplexMethods, FloatMethods, IntegerMethods};
pub use crate::value::number::shadows::{ScalarMethods, SignedMethods, UnsignedMethods};
use crate::value::probe::Call;
use crate::view::{OwnSpan, SharedSpan, Span, SpanMut, ViewIndex, ViewRef};

/// Brings every shadow into scope, and no name.
pub mod shadows {
    pub use super::{BoolMethods as _, ComplexMethods as _, MapMethods as _, OptionMethods as _};
    pub use super::{FloatMethods as _, FromMethods as _, IntegerMethods as _, ScalarMethods as _};
    pub use super::{
        SequenceMethods as _, SharedMethods as _, SignedMethods as _, SpanMethods as _,
        UnsignedMethods as _,
    };
}

pub trait SequenceMethods {
    fn len_in_kernel(&self) -> Call<usize> {
        Call::SHADOW
    }

    fn is_empty_in_kernel(&self) -> Call<bool> {
        Call::SHADOW
    }
}

pub trait SpanMethods {
    type Extents;

    fn extents_in_kernel(&self) -> Call<Self::Extents> {
        Call::SHADOW
    }

    fn extent_in_kernel(&self, _: usize) -> Call<usize> {
        Call::SHADOW
    }
}

/// `f64::from(x)` and its kin. They lose nothing, so they are casts.
pub trait FromMethods<T>: Sized {
    fn from_in_kernel(_: T) -> Call<Self> {
        Call::SHADOW
    }
}

impl<T: crate::value::device_data::Data, U: crate::value::number::Scalar + From<T>> FromMethods<T>
    for U
{
}

impl<T, const N: usize> SequenceMethods for [T; N] {}

macro_rules! spans {
    ($($span:ty),*) => {$(
        impl<T, const N: usize> SequenceMethods for $span {}

        impl<T, const N: usize> SpanMethods for $span {
            type Extents = [usize; N];
        }
    )*};
}
spans!(SharedSpan<'_, T, N>, Span<'_, T, N>, SpanMut<'_, T, N>, OwnSpan<'_, T, N>, ViewRef<T, N>);

macro_rules! updates {
    ($($method:ident)*) => {$(
        fn $method(&self, _: impl ViewIndex<N>, _: T) -> Call<T> {
            Call::SHADOW
        }
    )*};
}

pub trait SharedMethods<T, const N: usize> {
    updates!(atomic_add_in_kernel atomic_sub_in_kernel atomic_min_in_kernel atomic_max_in_kernel);
    updates!(atomic_and_in_kernel atomic_or_in_kernel atomic_xor_in_kernel atomic_exchange_in_kernel);

    fn atomic_compare_exchange_in_kernel(&self, _: impl ViewIndex<N>, _: T, _: T) -> Call<T> {
        Call::SHADOW
    }

    fn load_in_kernel(&self, _: impl ViewIndex<N>) -> Call<T> {
        Call::SHADOW
    }

    fn store_in_kernel(&self, _: impl ViewIndex<N>, _: T) -> Call<()> {
        Call::SHADOW
    }

    fn shared_in_kernel(&self) -> Call<SharedSpan<'static, T, N>> {
        Call::SHADOW
    }
}

impl<T, const N: usize> SharedMethods<T, N> for SharedSpan<'_, T, N> {}
impl<T, const N: usize> SharedMethods<T, N> for OwnSpan<'_, T, N> {}

pub trait OptionMethods: Sized {
    type Value;

    fn is_some_in_kernel(&self) -> Call<bool> {
        Call::SHADOW
    }

    fn is_none_in_kernel(&self) -> Call<bool> {
        Call::SHADOW
    }

    fn unwrap_in_kernel(self) -> Call<Self::Value> {
        Call::SHADOW
    }

    fn unwrap_or_in_kernel(self, _: Self::Value) -> Call<Self::Value> {
        Call::SHADOW
    }

    fn or_in_kernel(self, _: Self) -> Call<Self> {
        Call::SHADOW
    }
}

impl<T> OptionMethods for Option<T> {
    type Value = T;
}

pub trait BoolMethods: Sized {
    fn then_some_in_kernel<T>(self, _: T) -> Call<Option<T>> {
        Call::SHADOW
    }
}

impl BoolMethods for bool {}

pub trait MapMethods<T>: Sized {
    type Mapped<U>;

    fn map_in_kernel<U>(self, _: impl FnMut(T) -> U) -> Call<Self::Mapped<U>> {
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
