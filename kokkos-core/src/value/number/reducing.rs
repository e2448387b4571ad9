//! What the built-in reducers need to know about a number.
//!
//! The traits are `pub` because they are bounds of public items. No other crate can name them,
//! which also seals [`Scalar`].

use super::Scalar;
use crate::value::device_data::Data;
use std::ops::{Add, Mul};

/// The arithmetic of `Sum` and `Prod`.
#[diagnostic::on_unimplemented(
    message = "`Sum` and `Prod` cannot combine a `{Self}`",
    note = "they take numbers and arrays; for `Sum`, write `#[element(sum)]` below your struct's \
            `#[derive(Element)]`, or use `kokkos::Vector`; for a tuple, give a tuple of reducers"
)]
pub trait Accumulate: Data {
    /// Whether no operation rounds, so that the order of operations cannot change a result.
    const IS_EXACT: bool;
    /// The sum of no values.
    const EMPTY_SUM: Self;
    /// The value that changes no bit when it is added. For a float that is −0, since −0 + 0 is +0.
    const NEUTRAL_TERM: Self;
    /// The product of no values.
    const EMPTY_PRODUCT: Self;

    /// Adds two values. Integers wrap around, so that overflow does not depend on the order.
    fn reducing_add(self, other: Self) -> Self;

    /// Multiplies two values. Integers wrap around.
    fn reducing_mul(self, other: Self) -> Self;
}

/// The order of `Min` and `Max`.
pub trait Reducible: Copy {
    /// An integer that sorts as the number does.
    type Key: Copy + Ord;
    /// The maximum of no values.
    const LOWEST: Self;
    /// The minimum of no values.
    const HIGHEST: Self;

    /// The number's place in the order of a maximum if `MAX`, or else of a minimum. In both, the
    /// value with the smaller key wins. A NaN has the smallest key of all.
    fn key<const MAX: bool>(self) -> Self::Key;

    /// Its bits, with zeros above them.
    fn bits(self) -> u64;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Reducible for $integer {
            type Key = Self;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn key<const MAX: bool>(self) -> Self {
                // Flipping every bit reverses the order, and unlike negation it cannot overflow.
                if MAX { !self } else { self }
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                // The cast extends a negative number with ones, which the mask removes.
                let mask = u64::MAX >> (64 - Self::BITS);
                self as u64 & mask
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// Implements [`Reducible`] for floats. Each row gives the signed integer of the same size.
macro_rules! floats {
    ($($float:ty: $key:ty;)*) => {$(
        impl Reducible for $float {
            type Key = $key;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn key<const MAX: bool>(self) -> $key {
                // As signed integers, the bits of positive floats are in order already, and those
                // of negative floats are in reverse. Flipping all but the sign puts those in order
                // too, with −0 just below +0.
                let bits = self.to_bits().cast_signed();
                let ordered = if bits < 0 { bits ^ <$key>::MAX } else { bits };
                if self.is_nan() {
                    <$key>::MIN
                } else {
                    ordered.key::<MAX>()
                }
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}
floats! {
    f32: i32;
    f64: i64;
}

macro_rules! accumulate {
    (
        for $($number:ty),*;
        is_exact: $is_exact:literal,
        add: $add:path,
        mul: $mul:path,
    ) => {$(
        impl Accumulate for $number {
            const IS_EXACT: bool = $is_exact;
            const EMPTY_SUM: Self = Self::ZERO;
            const NEUTRAL_TERM: Self = -0.0 as Self;
            const EMPTY_PRODUCT: Self = Self::ONE;

            #[inline(always)]
            fn reducing_add(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline(always)]
            fn reducing_mul(self, other: Self) -> Self {
                $mul(self, other)
            }
        }
    )*};
}
accumulate! {
    for i8, i16, i32, i64, isize, u8, u16, u32, u64, usize;
    is_exact: true,
    add: Self::wrapping_add,
    mul: Self::wrapping_mul,
}
accumulate! {
    for f32, f64;
    is_exact: false,
    add: Add::add,
    mul: Mul::mul,
}
