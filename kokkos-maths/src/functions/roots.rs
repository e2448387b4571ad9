//! `cbrt` and `hypot`.

use super::constants::{CBRT_FAR, CBRT_GUESS, CBRT_STEPS, FAR, LOWER_WIDTH, NEAR};
use super::pair::{exact_product, rounded, square_root, sum};
use super::{Bits, Float};

#[inline(always)]
pub(crate) fn cbrt(x: Float) -> Float {
    stage!({
        let size = x.abs();
        let moderate = size * by_size(size, FAR, 1.0 / FAR);
        let inverse = inverse_cbrt(moderate);
        let slope = inverse * inverse;
        let rough = moderate * slope;
        // One step of Newton's method ends it, with a remainder that is nearly exact.
        let square = exact_product(rough, rough);
        let remainder = (-square.low).mul_add(rough, (-square.high).mul_add(rough, moderate));
        let root = remainder.mul_add(slope * (1.0 / 3.0), rough);
        let restored = root * by_size(size, 1.0 / CBRT_FAR, CBRT_FAR);
        if x.is_finite() & (x != 0.0) {
            restored.copysign(x)
        } else {
            x
        }
    })
}

#[inline(always)]
pub(crate) fn hypot(x: Float, y: Float) -> Float {
    stage!({
        let larger = if x.abs() > y.abs() { x.abs() } else { y.abs() };
        let factor = by_size(larger, FAR, 1.0 / FAR);
        let a = x * factor;
        let b = y * factor;
        let root = rounded(square_root(sum(exact_product(a, a), exact_product(b, b))));
        let restored = root * by_size(larger, 1.0 / FAR, FAR);
        // An infinite side gives an infinite length, even if the other is NaN.
        if x.is_infinite() | y.is_infinite() {
            Float::INFINITY
        } else {
            restored
        }
    })
}

/// One of two factors if `size` is so small or so large that its square is not safe, and else 1.
#[inline(always)]
fn by_size(size: Float, if_small: Float, if_large: Float) -> Float {
    let unless_small = if size > NEAR { if_large } else { 1.0 };
    if size < 1.0 / NEAR {
        if_small
    } else {
        unless_small
    }
}

/// 1 / cbrt(`x`) to more than half the precision. Unlike the root itself, it needs no division.
#[inline(always)]
#[allow(
    clippy::unnecessary_cast,
    reason = "`Bits` is `u32` for only one of the two types"
)]
fn inverse_cbrt(x: Float) -> Float {
    // The bits of a float are nearly a linear function of its logarithm.
    let third = ((x.to_bits() >> LOWER_WIDTH) as u32 / 3) as Bits;
    let mut inverse = Float::from_bits(CBRT_GUESS.wrapping_sub(third) << LOWER_WIDTH);
    let mut steps = CBRT_STEPS;
    while steps > 0 {
        // The true value is `inverse` times (1 - error)^(-1/3), of whose series this takes four terms.
        let error = (inverse * inverse).mul_add(-inverse * x, 1.0);
        let series = error
            .mul_add(14.0 / 81.0, 2.0 / 9.0)
            .mul_add(error, 1.0 / 3.0);
        inverse = (inverse * error).mul_add(series, inverse);
        steps -= 1;
    }
    inverse
}
