//! `asin`, `acos`, `atan` and `atan2`.
//!
//! Each is a whole number of quarter turns, plus or minus an angle for which it has a polynomial.

use super::Float;
use super::constants::{ASIN, ATAN, HALF_PI, HALF_PI_LOW};
use super::pair::{Pair, ordered_sum, pair, square_root};
use super::polynomial::careful_polynomial;

#[inline(always)]
pub(crate) fn asin(x: Float) -> Float {
    let is_near_one = x.abs() > 0.5;
    let quarters = if is_near_one { 1.0 } else { 0.0 };
    let factor = if is_near_one { -2.0 } else { 1.0 };
    stage!(turned(quarters, factor, reduced_asin(x.abs()))).copysign(x)
}

#[inline(always)]
pub(crate) fn acos(x: Float) -> Float {
    let is_near_one = x.abs() > 0.5;
    let sign = Float::copysign(1.0, x);
    let quarters = if is_near_one { 1.0 - sign } else { 1.0 };
    let factor = if is_near_one { 2.0 * sign } else { -sign };
    stage!(turned(quarters, factor, reduced_asin(x.abs())))
}

#[inline(always)]
pub(crate) fn atan(x: Float) -> Float {
    stage!({
        let is_steep = x.abs() > 1.0;
        let slope = if is_steep { 1.0 / x.abs() } else { x.abs() };
        let quarters = if is_steep { 1.0 } else { 0.0 };
        let factor = if is_steep { -1.0 } else { 1.0 };
        turned(quarters, factor, atan_to_one(slope)).copysign(x)
    })
}

#[inline(always)]
pub(crate) fn atan2(y: Float, x: Float) -> Float {
    let is_steep = y.abs() > x.abs();
    let smaller = if is_steep { x.abs() } else { y.abs() };
    let larger = if is_steep { y.abs() } else { x.abs() };
    // Two zeros or two infinities have no quotient, but they do have an angle.
    let if_equal = if larger == 0.0 { 0.0 } else { 1.0 };
    let slope = if smaller == larger {
        if_equal
    } else {
        smaller / larger
    };
    let sign = Float::copysign(1.0, x);
    let quarters = if is_steep { 1.0 } else { 1.0 - sign };
    let factor = if is_steep { -sign } else { sign };
    stage!(turned(quarters, factor, atan_to_one(slope))).copysign(y)
}

/// The arcsine of a `size` of at most 1/2. For a greater one, it is half the arccosine.
#[inline(always)]
fn reduced_asin(size: Float) -> Pair {
    // The series is too slow near 1, so it uses acos(x) = 2 asin(√((1 - x) / 2)) there.
    let is_near_one = size > 0.5;
    let square = if is_near_one {
        size.mul_add(-0.5, 0.5)
    } else {
        size * size
    };
    let sine = if is_near_one {
        square_root(pair(square, 0.0))
    } else {
        pair(size, 0.0)
    };
    pair(
        sine.high,
        (sine.high * square).mul_add(careful_polynomial(square, ASIN), sine.low),
    )
}

/// The arctangent of a `slope` from 0 to 1.
#[inline(always)]
fn atan_to_one(slope: Float) -> Pair {
    let square = slope * slope;
    pair(slope, slope * square * careful_polynomial(square, ATAN))
}

/// So many `quarters` of a turn, plus `factor` times `angle`. Both numbers are whole, and at most 2 in
/// size, so their products are exact.
#[inline(always)]
fn turned(quarters: Float, factor: Float, angle: Pair) -> Float {
    let leading = ordered_sum(quarters * HALF_PI, factor * angle.high);
    leading.high + factor.mul_add(angle.low, quarters.mul_add(HALF_PI_LOW, leading.low))
}
