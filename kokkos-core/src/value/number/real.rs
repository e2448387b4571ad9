//! Floats, and the methods that kernels do not take from std.

use super::Scalar;
use crate::value::number::shadows::{FloatMethods, RealMethods};
use kokkos_maths::Approximate;
use num_traits::{Float, NumAssign};

/// `f32` or `f64`, for code that is generic over precision. Most methods come from
/// [`num_traits::Float`].
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn roots<T: Real>(space: &Space, x: &mut ViewRef<T>) -> kokkos::Result<()> {
///     parallel_for("roots", space.range(0..x.len()), kernel!(|i| x[i] = x[i].sqrt()))
/// }
///
/// let mut x = View::from_slice(&space, "x", [2], &[9.0f32, 16.0])?;
/// roots(&space, &mut x)?;
/// assert_eq!(x.to_vec()?, [3.0, 4.0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub trait Real:
    Scalar + Float + NumAssign + FloatMethods + RealMethods + Powi + Approximate
{
    /// The distance from 1 to the next number.
    const EPSILON: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The ratio of a circle's circumference to its diameter.
    const PI: Self;

    /// As [`f64::round_ties_even`].
    fn round_ties_even(self) -> Self;

    /// As [`f64::div_euclid`].
    fn div_euclid(self, divisor: Self) -> Self;

    /// As [`f64::rem_euclid`].
    fn rem_euclid(self, divisor: Self) -> Self;

    /// The error function.
    fn erf(self) -> Self {
        self.kokkos_erf()
    }

    /// One minus the error function, without the cancellation.
    fn erfc(self) -> Self {
        self.kokkos_erfc()
    }

    /// The gamma function.
    ///
    /// ```
    /// use kokkos::Real;
    ///
    /// assert!((Real::gamma(5.0f64) - 24.0).abs() < 1e-12);
    /// assert!((Real::erf(0.5f64) + Real::erfc(0.5) - 1.0).abs() < 1e-15);
    /// ```
    fn gamma(self) -> Self {
        self.kokkos_gamma()
    }
}

/// What `powi` means in marked code. std's cannot be used, because the bits of its result depend on
/// the optimisation level.
pub trait Powi {
    /// Raises to a power by repeated squaring, in the same order as a device does.
    fn kokkos_powi(self, exponent: i32) -> Self;
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Real for $float {
            const EPSILON: Self = $float::EPSILON;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;
            const PI: Self = std::$float::consts::PI;

            #[inline(always)]
            fn round_ties_even(self) -> Self {
                $float::round_ties_even(self)
            }

            #[inline(always)]
            fn div_euclid(self, divisor: Self) -> Self {
                $float::div_euclid(self, divisor)
            }

            #[inline(always)]
            fn rem_euclid(self, divisor: Self) -> Self {
                $float::rem_euclid(self, divisor)
            }
        }

        impl Powi for $float {
            #[inline(always)]
            fn kokkos_powi(mut self, exponent: i32) -> Self {
                let mut power = 1.0;
                let mut rest = exponent.unsigned_abs();
                // On pass k, `self` is the base to the power 2^k, and bit k of the exponent says
                // whether that is a factor of the result.
                while rest != 0 {
                    if rest & 1 != 0 {
                        power *= self;
                    }
                    self *= self;
                    rest >>= 1;
                }
                if exponent < 0 { 1.0 / power } else { power }
            }
        }
    )*};
}
floats!(f32 f64);
