//! `erf` and `erfc`. Away from zero, erfc(x) is exp(-x²) times a factor that changes slowly, and erf(x)
//! is 1 minus that.

use super::Float;
use super::constants::{ERF_LIMIT, ERF_NEAR_ZERO, ERF_TAIL, ERFC, ERFC_LIMIT, EXP2, ROUNDER};
use super::exponential::{power_of_two, precise_exp, scaled};
use super::pair::{exact_product, exact_sum, normalised, ordered_sum, product, quotient, rounded};
use super::polynomial::{careful_polynomial, horner};

#[inline(always)]
pub(crate) fn erf(x: Float) -> Float {
    if x.abs() >= 1.0 {
        stage!(erf_from_one(x.abs())).copysign(x)
    } else {
        stage!(x.mul_add(horner(x * x, ERF_NEAR_ZERO), x))
    }
}

#[inline(always)]
pub(crate) fn erfc(x: Float) -> Float {
    let size = if x.abs() > ERFC_LIMIT {
        ERFC_LIMIT
    } else {
        x.abs()
    };
    let factor = stage!({
        // This variable brings all sizes within ±1, where one polynomial serves them all.
        let excess = careful_polynomial((size - 3.0) / (size + 3.0), ERFC);
        quotient(ordered_sum(1.0, excess), exact_sum(1.0, 2.0 * size))
    });
    stage!({
        let power = precise_exp(exact_product(-size, size));
        let tail = scaled(
            rounded(product(normalised(power.value), factor)),
            power.shifted,
        );
        if x < 0.0 { 2.0 - tail } else { tail }
    })
}

/// The error function of a `size` of at least 1.
#[inline(always)]
fn erf_from_one(size: Float) -> Float {
    let x = if size < ERF_LIMIT { size } else { ERF_LIMIT };
    // The polynomial is for eight times the tail, so that it is small where its errors count most.
    let exponent = horner(x - 1.0, ERF_TAIL);
    let shifted = exponent + ROUNDER;
    let rest = exponent - (shifted - ROUNDER);
    let factor = power_of_two(shifted.to_bits().wrapping_sub(3));
    horner(rest, EXP2).mul_add(rest, 1.0).mul_add(-factor, 1.0)
}
