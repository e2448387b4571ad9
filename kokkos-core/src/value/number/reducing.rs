//! What the built-in reducers need to know about a number.

use super::Scalar;
use crate::value::device_data::Data;
use std::ops::{Add, Mul};

/// What `Sum` and `Prod` do.
pub trait Accumulate: Data {
    /// Whether no operation rounds.
    const IS_EXACT: bool;
    const EMPTY_SUM: Self;
    /// What changes no bit when it is added: for a float, not 0 but −0.
    const NEUTRAL_TERM: Self;
    const EMPTY_PRODUCT: Self;

    fn reducing_add(self, other: Self) -> Self;
    fn reducing_mul(self, other: Self) -> Self;
}

/// The order of `Min` and `Max`.
pub trait Reducible: Copy {
    /// An integer that sorts as the number does.
    type Key: Copy + Ord;
    const LOWEST: Self;
    const HIGHEST: Self;

    /// The smaller key wins a minimum, or if `MAX` a maximum. A NaN beats everything.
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
                if MAX { !self } else { self }
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self as u64 & u64::MAX >> (64 - Self::BITS)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($float:ty: $key:ty;)*) => {$(
        impl Reducible for $float {
            type Key = $key;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn key<const MAX: bool>(self) -> $key {
                let bits = self.to_bits().cast_signed();
                let ordered = if bits < 0 { bits ^ <$key>::MAX } else { bits };
                if self.is_nan() { <$key>::MIN } else { ordered.key::<MAX>() }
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
    ($is_exact:literal, $add:path, $mul:path: $($number:ty)*) => {$(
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
accumulate!(true, Self::wrapping_add, Self::wrapping_mul: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
accumulate!(false, Add::add, Mul::mul: f32 f64);
