//! `sin`, `cos` and `tan`.
//!
//! Each takes whole quarter turns from its argument, and has polynomials for what is left.

use super::constants::{COS, HALF_PI, HALF_PI_LAST, HALF_PI_MIDDLE, LARGE_ANGLE};
use super::constants::{QUARTERS_PER_RADIAN, ROUNDER, SIGN_POSITION, SIN};
use super::large_angles::reduce_large;
use super::pair::{Pair, pair};
use super::polynomial::polynomial;
use super::{Bits, Float};

/// An angle as a count of quarter turns, and the radians within ±π/4 that are left.
#[derive(Clone, Copy)]
pub(crate) struct Angle {
    /// Only its lowest two bits count.
    pub(crate) quarters: Bits,
    pub(crate) rest: Pair,
}

#[inline(always)]
pub(crate) fn sin(x: Float) -> Float {
    let large = reduce_if_large(x);
    let of_size = stage!(sine_after(reduce(x, large), 0));
    negated_if(x.to_bits() >> SIGN_POSITION, of_size)
}

#[inline(always)]
pub(crate) fn cos(x: Float) -> Float {
    let large = reduce_if_large(x);
    stage!(sine_after(reduce(x, large), 1))
}

#[inline(always)]
pub(crate) fn tan(x: Float) -> Float {
    let large = reduce_if_large(x);
    let of_size = stage!({
        let angle = reduce(x, large);
        sine_after(angle, 0) / sine_after(angle, 1)
    });
    negated_if(x.to_bits() >> SIGN_POSITION, of_size)
}

#[inline(always)]
fn is_large(x: Float) -> bool {
    (x.abs() >= LARGE_ANGLE) & (x.abs() < Float::INFINITY)
}

/// The rare half of [`reduce`], which is apart so that the usual way is a single stage. A vector loop
/// computes both ways and picks one, so even this has no loop and no table.
#[inline(always)]
fn reduce_if_large(x: Float) -> Angle {
    if is_large(x) {
        reduce_large(x.abs())
    } else {
        Angle {
            quarters: 0,
            rest: pair(0.0, 0.0),
        }
    }
}

/// Reduces the size of `x`, given what [`reduce_if_large`] made of it. An infinity leaves a NaN.
#[inline(always)]
fn reduce(x: Float, large: Angle) -> Angle {
    if is_large(x) {
        large
    } else {
        reduce_moderate(x.abs())
    }
}

/// Takes the quarter turns away in three parts, after Cody and Waite.
#[inline(always)]
fn reduce_moderate(size: Float) -> Angle {
    let shifted = size.mul_add(QUARTERS_PER_RADIAN, ROUNDER);
    let count = shifted - ROUNDER;
    // The leading parts cancel, so this is exact.
    let first = count.mul_add(-HALF_PI, size);
    let high = count.mul_add(-HALF_PI_MIDDLE, first);
    let lost = count.mul_add(-HALF_PI_MIDDLE, first - high);
    Angle {
        quarters: shifted.to_bits(),
        rest: pair(high, count.mul_add(-HALF_PI_LAST, lost)),
    }
}

/// The sine of `angle` plus so many `more` quarter turns.
#[inline(always)]
pub(super) fn sine_after(angle: Angle, more: Bits) -> Float {
    let x = angle.rest.high;
    let square = x * x;
    // The cosine starts with 1 - x²/2, whose rounding error is worth keeping.
    let minus_half = -0.5 * x;
    let parabola = minus_half.mul_add(x, 1.0);
    let lost = minus_half.mul_add(x, 1.0 - parabola);
    // The low part of the angle counts through the derivative.
    let sine_change = angle.rest.low * parabola;
    let cosine_change = angle.rest.low.mul_add(-x, lost);
    let sine = x + (square * x).mul_add(polynomial(square, SIN), sine_change);
    let cosine = parabola + (square * square).mul_add(polynomial(square, COS), cosine_change);

    let quarters = angle.quarters.wrapping_add(more);
    negated_if(quarters >> 1, if quarters & 1 == 0 { sine } else { cosine })
}

/// `value`, with the other sign if `count` is odd.
#[inline(always)]
fn negated_if(count: Bits, value: Float) -> Float {
    Float::from_bits(value.to_bits() ^ (count << SIGN_POSITION))
}
