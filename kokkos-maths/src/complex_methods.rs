//! The functions of complex numbers as methods. Marked code calls them in place of num-complex's.
#![allow(missing_docs)] // Each mirrors the method that it is named after.

use crate::{Approximate, complex};
use num_complex::Complex;
use num_traits::Float;

/// The real or the imaginary part of a complex number.
pub(crate) trait Part: Float + Approximate {}

impl<T: Float + Approximate> Part for T {}

macro_rules! methods {
    ($($name:ident($($receiver:ident)? $(; $($parameter:ident: $ty:ty),*)?) -> $output:ty;)*) => {
        pastey::paste! {
            /// The approximate methods of a complex number.
            pub trait ApproximateComplex<T>: Sized {
                $(fn [<kokkos_ $name>]($($receiver,)? $($($parameter: $ty),*)?) -> $output;)*
            }

            impl<T: Float + Approximate> ApproximateComplex<T> for Complex<T> {$(
                #[inline(always)]
                fn [<kokkos_ $name>]($($receiver,)? $($($parameter: $ty),*)?) -> $output {
                    complex::$name($($receiver,)? $($($parameter),*)?)
                }
            )*}
        }
    };
}
methods! {
    norm(self) -> T;
    arg(self) -> T;
    to_polar(self) -> (T, T);
    from_polar(; radius: T, angle: T) -> Self;
    cis(; angle: T) -> Self;
    finv(self) -> Self;
    fdiv(self; divisor: Self) -> Self;
    exp(self) -> Self;
    ln(self) -> Self;
    sqrt(self) -> Self;
    sin(self) -> Self;
    cos(self) -> Self;
}
