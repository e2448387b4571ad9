//! `exp` and its kin.
//!
//! Each takes the nearest multiple `k` of ln(2) from its argument, and has a polynomial for what is
//! left. The result is that polynomial's value times 2 to the `k`.

use super::constants::{BIAS, EXP, EXP_NEGLIGIBLE, EXP2, FRACTION_WIDTH, LN_2, LN_2_LOW, LOG2_E};
use super::constants::{NEGLIGIBLE, ONE_BITS, ROUNDER};
use super::pair::{Pair, exact_sum, ordered_sum, pair, rounded};
use super::polynomial::{careful_polynomial, polynomial};
use super::{Bits, Float};

/// The number `value` times 2 to a whole power, which may be far beyond the range of a float.
#[derive(Clone, Copy)]
pub(super) struct Scaled {
    pub(super) value: Pair,
    /// The power plus [`ROUNDER`], so that its lowest bits are the power as an integer.
    pub(super) shifted: Float,
}

#[inline(always)]
pub(crate) fn exp(x: Float) -> Float {
    stage!({
        let shifted = x.mul_add(LOG2_E, ROUNDER);
        let k = shifted - ROUNDER;
        let rest = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2, x));
        quickly_scaled(exp_near_zero(rest), shifted)
    })
}

#[inline(always)]
pub(crate) fn exp2(x: Float) -> Float {
    stage!({
        let shifted = x + ROUNDER;
        let rest = x - (shifted - ROUNDER);
        quickly_scaled(careful_polynomial(rest, EXP2).mul_add(rest, 1.0), shifted)
    })
}

#[inline(always)]
pub(crate) fn exp_m1(x: Float) -> Float {
    let bounded = if x < -EXP_NEGLIGIBLE {
        -EXP_NEGLIGIBLE
    } else {
        x
    };
    stage!({
        let power = precise_exp(pair(bounded, 0.0));
        if x.abs() < NEGLIGIBLE {
            x
        } else if x < EXP_NEGLIGIBLE {
            less_one(power)
        } else {
            scaled(rounded(power.value), power.shifted)
        }
    })
}

/// The exponential of a number within ±ln(2) / 2.
#[inline(always)]
fn exp_near_zero(x: Float) -> Float {
    polynomial(x, EXP).mul_add(x, 1.0).mul_add(x, 1.0)
}

/// The exponential of a pair, with an error of about a quarter of a float's last place.
#[inline(always)]
pub(super) fn precise_exp(x: Pair) -> Scaled {
    let shifted = x.high.mul_add(LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    // The leading parts cancel, so the first of these is exact.
    let rest = ordered_sum(k.mul_add(-LN_2, x.high), k.mul_add(-LN_2_LOW, x.low));
    let leading = ordered_sum(1.0, rest.high);
    let square = rest.high * rest.high;
    let correction = rest.low.mul_add(leading.high, leading.low);
    let low = square.mul_add(polynomial(rest.high, EXP), correction);
    Scaled {
        value: pair(leading.high, low),
        shifted,
    }
}

/// `x` minus 1, for an `x` within the range of normal floats.
#[inline(always)]
pub(super) fn less_one(x: Scaled) -> Float {
    let factor = power_of_two(x.shifted.to_bits());
    let leading = exact_sum(x.value.high * factor, -1.0);
    leading.high + x.value.low.mul_add(factor, leading.low)
}

/// 2 to the power that is in the lowest bits of `shifted`. That must be a normal float.
#[inline(always)]
pub(super) fn power_of_two(shifted: Bits) -> Float {
    Float::from_bits((shifted << FRACTION_WIDTH).wrapping_add(ONE_BITS))
}

/// `value` times 2 to any power, given as in [`Scaled`]. A power that is far out of range gives 0 or
/// infinity whatever `value` is, since that is then the rubbish of a failed reduction.
#[inline(always)]
pub(super) fn scaled(value: Float, shifted: Float) -> Float {
    let k = shifted - ROUNDER;
    if k.abs() < 2.0 * (BIAS - 2.0) {
        // Each half of the power is in range, and only the second product can round.
        let half = shifted.to_bits() >> 1;
        value * power_of_two(half) * power_of_two(shifted.to_bits() - half)
    } else if k < 0.0 {
        0.0
    } else {
        // This keeps a NaN.
        k + Float::INFINITY
    }
}

/// As [`scaled`], but quicker where the power is in range.
#[inline(always)]
fn quickly_scaled(value: Float, shifted: Float) -> Float {
    if (shifted - ROUNDER).abs() < BIAS - 2.0 {
        value * power_of_two(shifted.to_bits())
    } else {
        scaled(value, shifted)
    }
}
