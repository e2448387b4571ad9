//! The approximate functions of complex numbers, with the branch cuts and special cases of
//! num-complex.

use crate::Part;
use num_complex::Complex;

#[inline(always)]
pub(crate) fn norm<T: Part>(z: Complex<T>) -> T {
    z.re.kokkos_hypot(z.im)
}

#[inline(always)]
pub(crate) fn arg<T: Part>(z: Complex<T>) -> T {
    z.im.kokkos_atan2(z.re)
}

#[inline(always)]
pub(crate) fn to_polar<T: Part>(z: Complex<T>) -> (T, T) {
    (norm(z), arg(z))
}

/// Unlike `inv`, this never squares the parts, which could overflow or underflow.
#[inline(always)]
pub(crate) fn finv<T: Part>(z: Complex<T>) -> Complex<T> {
    let size = norm(z);
    Complex {
        re: z.re / size / size,
        im: -z.im / size / size,
    }
}

#[inline(always)]
pub(crate) fn fdiv<T: Part>(z: Complex<T>, divisor: Complex<T>) -> Complex<T> {
    z * finv(divisor)
}

#[inline(always)]
pub(crate) fn cis<T: Part>(angle: T) -> Complex<T> {
    Complex {
        re: angle.kokkos_cos(),
        im: angle.kokkos_sin(),
    }
}

#[inline(always)]
pub(crate) fn from_polar<T: Part>(radius: T, angle: T) -> Complex<T> {
    let direction = cis(angle);
    Complex {
        re: radius * direction.re,
        im: radius * direction.im,
    }
}

#[inline(always)]
pub(crate) fn ln<T: Part>(z: Complex<T>) -> Complex<T> {
    Complex {
        re: norm(z).kokkos_ln(),
        im: arg(z),
    }
}

#[inline(always)]
pub(crate) fn sin<T: Part>(z: Complex<T>) -> Complex<T> {
    Complex {
        re: z.re.kokkos_sin() * z.im.kokkos_cosh(),
        im: z.re.kokkos_cos() * z.im.kokkos_sinh(),
    }
}

#[inline(always)]
pub(crate) fn cos<T: Part>(z: Complex<T>) -> Complex<T> {
    Complex {
        re: z.re.kokkos_cos() * z.im.kokkos_cosh(),
        im: -z.re.kokkos_sin() * z.im.kokkos_sinh(),
    }
}

#[inline(always)]
pub(crate) fn exp<T: Part>(z: Complex<T>) -> Complex<T> {
    // The general formula would make NaN of a product with zero or an infinity in these cases.
    if z.re == -T::infinity() && !z.im.is_finite() {
        Complex {
            re: T::zero(),
            im: T::zero(),
        }
    } else if z.re == T::infinity() && !z.im.is_finite() {
        Complex {
            re: z.re,
            im: T::nan(),
        }
    } else if (z.re == T::infinity() || z.re.is_nan()) && z.im == T::zero() {
        z
    } else {
        from_polar(z.re.kokkos_exp(), z.im)
    }
}

/// On the axes this avoids polar coordinates, which would leave a rounding error in place of zero.
#[inline(always)]
pub(crate) fn sqrt<T: Part>(z: Complex<T>) -> Complex<T> {
    if z.im == T::zero() && z.re.is_sign_positive() {
        Complex {
            re: z.re.sqrt(),
            im: z.im,
        }
    } else if z.im == T::zero() {
        Complex {
            re: T::zero(),
            im: (-z.re).sqrt().copysign(z.im),
        }
    } else if z.re == T::zero() {
        let root = half(z.im.abs()).sqrt();
        Complex {
            re: root,
            im: root.copysign(z.im),
        }
    } else {
        from_polar(norm(z).sqrt(), half(arg(z)))
    }
}

#[inline(always)]
fn half<T: Part>(x: T) -> T {
    x / (T::one() + T::one())
}
