//! Floats, and the methods that kernels do not take from std.

use super::Scalar;
use crate::value::number::shadows::FloatMethods;
use num_traits::{Float, NumAssign};

/// `f32` or `f64`, for code that is generic over precision. Most methods come from [`num_traits::Float`].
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
pub trait Real: Scalar + Float + NumAssign + FloatMethods + Powi + Special {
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

/// What `powi` means in marked code. The bits of std's depend on the optimisation level.
pub trait Powi {
    /// Squares and multiplies.
    fn kokkos_powi(self, exponent: i32) -> Self;
}

/// What these methods mean in marked code. std reserves the first three names, and warns of them. Its
/// `acosh` and `atanh` lose most digits near the ends of their domains.
#[allow(missing_docs)]
pub trait Special {
    fn kokkos_erf(self) -> Self;
    fn kokkos_erfc(self) -> Self;
    fn kokkos_gamma(self) -> Self;
    fn kokkos_acosh(self) -> Self;
    fn kokkos_atanh(self) -> Self;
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
                let (mut power, mut rest) = (1.0, exponent.unsigned_abs());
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

        impl Special for $float {
            fn kokkos_erf(self) -> Self {
                libm::Libm::<$float>::erf(self)
            }

            fn kokkos_erfc(self) -> Self {
                libm::Libm::<$float>::erfc(self)
            }

            fn kokkos_gamma(self) -> Self {
                libm::Libm::<$float>::tgamma(self)
            }

            fn kokkos_acosh(self) -> Self {
                libm::Libm::<$float>::acosh(self)
            }

            fn kokkos_atanh(self) -> Self {
                libm::Libm::<$float>::atanh(self)
            }
        }
    )*};
}
floats!(f32 f64);
