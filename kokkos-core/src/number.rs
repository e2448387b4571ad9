//! What views hold, and the bounds of generic numbers.

use crate::ir::Data;
use crate::kernel::methods::{FloatMethods, Powi, ScalarMethods};
use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

/// What a view can hold: the numbers, `bool`, and arrays of elements.
///
/// # Safety
/// The type has no pointers, all-zero bytes are a valid value, and its description gives its layout.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold a `{Self}`",
    note = "views hold integers up to 64 bits, floats, `bool`, and arrays of those"
)]
pub unsafe trait Element: Data {}

// SAFETY: zero is `false`, and a device's `bool` is one byte too.
unsafe impl Element for bool {}
// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

pub(crate) fn zeroed<T: Element>() -> T {
    // SAFETY: `Element` promises that this is a valid value.
    unsafe { std::mem::zeroed() }
}

mod sealed {
    /// The arithmetic of the built-in reducers.
    pub trait Reducible: Copy {
        /// An integer that sorts as the number does.
        type Key: Copy + Ord;
        const LOWEST: Self;
        const HIGHEST: Self;

        fn reducing_add(self, other: Self) -> Self;
        fn reducing_mul(self, other: Self) -> Self;
        /// The smaller key wins a minimum, or if `MAX` a maximum. A NaN beats everything.
        fn key<const MAX: bool>(self) -> Self::Key;
    }
}
pub(crate) use sealed::Reducible;

/// A primitive integer or float, for code that is generic over its numbers.
pub trait Scalar:
    Element
    + Reducible
    + ScalarMethods
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// `value as Self`, for literals in generic code.
    fn lit(value: f64) -> Self;

    /// `self as f64`.
    fn as_f64(self) -> f64;
}

macro_rules! scalars {
    ($($number:ty)*) => {$(
        // SAFETY: every bit pattern is a value, with the same layout on a device.
        unsafe impl Element for $number {}

        impl Scalar for $number {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            #[inline(always)]
            fn lit(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn as_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
scalars!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Reducible for $integer {
            type Key = Self;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn reducing_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn reducing_mul(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn key<const MAX: bool>(self) -> Self {
                if MAX { !self } else { self }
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
            fn reducing_add(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn reducing_mul(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn key<const MAX: bool>(self) -> $key {
                let bits = self.to_bits().cast_signed();
                let ordered = if bits < 0 { bits ^ <$key>::MAX } else { bits };
                if self.is_nan() { <$key>::MIN } else { ordered.key::<MAX>() }
            }
        }
    )*};
}
floats! {
    f32: i32;
    f64: i64;
}

/// Declares `Real` and forwards each of its methods to the float's own.
macro_rules! real {
    ($($name:ident($($argument:ident),*) -> $output:ty;)*) => {
        /// `f32` or `f64`, for code that is generic over precision.
        pub trait Real: Scalar + FloatMethods + Powi + Neg<Output = Self> {
            /// The distance from 1 to the next number.
            const EPSILON: Self;
            /// Positive infinity.
            const INFINITY: Self;
            /// Not a number.
            const NAN: Self;
            /// The ratio of a circle's circumference to its diameter.
            const PI: Self;

            /// `self` to an integer power, with the same bits on every back end.
            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                self.kokkos_powi(exponent)
            }

            $(
                #[doc = concat!("As [`f64::", stringify!($name), "`].")]
                fn $name(self $(, $argument: Self)*) -> $output;
            )*
        }

        real!(@for f32 $($name($($argument),*) -> $output;)*);
        real!(@for f64 $($name($($argument),*) -> $output;)*);
    };
    (@for $float:ident $($name:ident($($argument:ident),*) -> $output:ty;)*) => {
        impl Real for $float {
            const EPSILON: Self = $float::EPSILON;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;
            const PI: Self = std::$float::consts::PI;

            $(
                #[inline(always)]
                #[track_caller]
                fn $name(self $(, $argument: Self)*) -> $output {
                    $float::$name(self $(, $argument)*)
                }
            )*
        }
    };
}
real! {
    abs() -> Self; signum() -> Self; copysign(sign) -> Self; recip() -> Self;
    floor() -> Self; ceil() -> Self; round() -> Self; round_ties_even() -> Self; trunc() -> Self; fract() -> Self;
    min(other) -> Self; max(other) -> Self; clamp(low, high) -> Self; mul_add(factor, term) -> Self;
    div_euclid(divisor) -> Self; rem_euclid(divisor) -> Self; to_degrees() -> Self; to_radians() -> Self;
    sqrt() -> Self; cbrt() -> Self; hypot(other) -> Self; powf(exponent) -> Self;
    exp() -> Self; exp2() -> Self; exp_m1() -> Self;
    ln() -> Self; ln_1p() -> Self; log(base) -> Self; log2() -> Self; log10() -> Self;
    sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
    asin() -> Self; acos() -> Self; atan() -> Self; atan2(x) -> Self;
    sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
    is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool; is_normal() -> bool;
    is_sign_negative() -> bool; is_sign_positive() -> bool;
}
