//! Shadows of the methods that a kernel may call. `x.sqrt()` becomes `x.sqrt_in_kernel()` in the probe,
//! so a method that devices lack is a compile error at its name.
#![allow(missing_docs, clippy::wrong_self_convention)] // Each mirrors the method that it is named after.

use crate::value::number::shadows::declare_shadows;
pub use crate::value::number::shadows::{FloatMethods, ScalarMethods};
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

declare_shadows!(IntegerMethods: Sized {
    type Unsigned;
    (self, _: Self) -> Self::Unsigned: abs_diff_in_kernel;
    (self) -> Self: wrapping_neg_in_kernel swap_bytes_in_kernel reverse_bits_in_kernel isqrt_in_kernel;
    (self, _: Self) -> Self:
        min_in_kernel max_in_kernel div_euclid_in_kernel rem_euclid_in_kernel
        wrapping_add_in_kernel wrapping_sub_in_kernel wrapping_mul_in_kernel wrapping_div_in_kernel
        wrapping_rem_in_kernel saturating_add_in_kernel saturating_sub_in_kernel saturating_mul_in_kernel;
    (self, _: Self) -> Option<Self>:
        checked_add_in_kernel checked_sub_in_kernel checked_mul_in_kernel checked_div_in_kernel
        checked_rem_in_kernel;
    (self, _: u32) -> Option<Self>: checked_pow_in_kernel checked_shl_in_kernel checked_shr_in_kernel;
    (self) -> Option<Self>: checked_neg_in_kernel;
    (self, _: Self, _: Self) -> Self: clamp_in_kernel;
    (self, _: u32) -> Self:
        pow_in_kernel wrapping_pow_in_kernel wrapping_shl_in_kernel wrapping_shr_in_kernel
        rotate_left_in_kernel rotate_right_in_kernel;
    (self, _: Self) -> (Self, bool): overflowing_add_in_kernel overflowing_sub_in_kernel overflowing_mul_in_kernel;
    (self) -> u32:
        count_ones_in_kernel count_zeros_in_kernel leading_zeros_in_kernel trailing_zeros_in_kernel
        leading_ones_in_kernel trailing_ones_in_kernel ilog2_in_kernel;
});

declare_shadows!(SignedMethods: IntegerMethods {
    (self) -> Self: abs_in_kernel wrapping_abs_in_kernel signum_in_kernel;
    (self) -> Self::Unsigned: unsigned_abs_in_kernel cast_unsigned_in_kernel;
    (self) -> bool: is_negative_in_kernel is_positive_in_kernel;
});

declare_shadows!(UnsignedMethods: Sized {
    type Signed;
    (self) -> Self::Signed: cast_signed_in_kernel;
    (self, _: Self::Signed) -> Self: wrapping_add_signed_in_kernel;
    (self) -> Self: next_power_of_two_in_kernel;
    (self, _: Self) -> Self: div_ceil_in_kernel next_multiple_of_in_kernel;
    (self) -> bool: is_power_of_two_in_kernel;
    (self, _: Self) -> bool: is_multiple_of_in_kernel;
});

declare_shadows!(SequenceMethods {
    (&self) -> usize: len_in_kernel;
    (&self) -> bool: is_empty_in_kernel;
});

declare_shadows!(SpanMethods {
    type Extents;
    (&self) -> Self::Extents: extents_in_kernel;
    (&self, _: usize) -> usize: extent_in_kernel;
});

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
    ($($method:ident)*) => { $(fn $method(&self, _: impl ViewIndex<N>, _: T) -> Call<T> { Call::SHADOW })* };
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

macro_rules! integers {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl ScalarMethods for $signed {}
        impl ScalarMethods for $unsigned {}
        impl SignedMethods for $signed {}

        impl UnsignedMethods for $unsigned {
            type Signed = $signed;
        }

        impl IntegerMethods for $signed {
            type Unsigned = $unsigned;
        }

        impl IntegerMethods for $unsigned {
            type Unsigned = $unsigned;
        }
    )*};
}
integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

declare_shadows!(ComplexMethods: Sized {
    type Part;
    () -> Self: i_in_kernel;
    (_: Self::Part, _: Self::Part) -> Self: new_in_kernel from_polar_in_kernel;
    (_: Self::Part) -> Self: cis_in_kernel;
    (&self) -> Self: conj_in_kernel inv_in_kernel;
    (self) -> Self: exp_in_kernel ln_in_kernel sqrt_in_kernel sin_in_kernel cos_in_kernel;
    (&self, _: Self::Part) -> Self: scale_in_kernel unscale_in_kernel;
    (&self, _: u32) -> Self: powu_in_kernel;
    (&self, _: i32) -> Self: powi_in_kernel;
    (&self) -> Self::Part: norm_sqr_in_kernel l1_norm_in_kernel;
    (self) -> Self::Part: norm_in_kernel arg_in_kernel;
    (self) -> (Self::Part, Self::Part): to_polar_in_kernel;
    (self) -> bool: is_nan_in_kernel is_finite_in_kernel;
});

impl<T: crate::value::number::Real> ComplexMethods for num_complex::Complex<T> {
    type Part = T;
}

declare_shadows!(OptionMethods: Sized {
    type Value;
    (&self) -> bool: is_some_in_kernel is_none_in_kernel;
    (self) -> Self::Value: unwrap_in_kernel;
    (self, _: Self::Value) -> Self::Value: unwrap_or_in_kernel;
    (self, _: Self) -> Self: or_in_kernel;
});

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
