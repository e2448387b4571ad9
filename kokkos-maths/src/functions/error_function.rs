//! `erf` and `erfc`. Away from zero, erfc(x) is exp(-x²) times a factor that changes slowly.

use super::Float;
use super::constants::{ERF_LIMIT, ERF_NEAR_ZERO, ERF_TAIL, ERFC, ERFC_LIMIT, LN_2, LN_2_LOW};
use super::constants::{LOG2_E, ROUNDER};
use super::exponential::{exp_near_zero, power_of_two, precise_exp, scaled};
use super::pair::{exact_product, exact_sum, normalised, ordered_sum, product, quotient, rounded};
use super::polynomial::careful_polynomial;

#[inline(always)]
pub(crate) fn erf(x: Float) -> Float {
    if x.abs() >= 1.0 {
        stage!(erf_from_one(x.abs())).copysign(x)
    } else {
        stage!(x.mul_add(careful_polynomial(x * x, ERF_NEAR_ZERO), x))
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
    let shifted = (x * x).mul_add(-LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    // The square is not rounded here. The product with k is, but only where the tail is too small
    // for that to count.
    let rest = k.mul_add(-LN_2_LOW, x.mul_add(-x, k * -LN_2));
    let factor = careful_polynomial(x - 1.0, ERF_TAIL) * power_of_two(shifted.to_bits());
    factor.mul_add(-exp_near_zero(rest), 1.0)
}
