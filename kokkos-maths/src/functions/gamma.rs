//! `gamma`, by Stirling's series.
//!
//! That converges well only from 8 on, so a smaller size z uses Γ(z) = Γ(z + 8) / (z (z + 1) … (z + 7)).
//! A negative argument uses Γ(-z) = -π / (z sin(πz) Γ(z)). All but the sine is done in pairs, so
//! that every factorial which a float can hold comes out exactly.

use super::Float;
use super::constants::{GAMMA_LIMIT, HALF_PI, HALF_PI_LOW, NEGLIGIBLE, ROUNDER, STIRLING};
use super::constants::{STIRLING_OFFSET, STIRLING_OFFSET_LOW};
use super::exponential::{Scaled, precise_exp, scaled};
use super::logarithm::precise_ln;
use super::pair::{
    Pair, exact_sum, normalised, pair, plus, product, quotient, rounded, sum, times,
};
use super::polynomial::polynomial;
use super::trigonometric::{Angle, sine_after};

#[inline(always)]
pub(crate) fn gamma(x: Float) -> Float {
    let size = if x.abs() > GAMMA_LIMIT {
        GAMMA_LIMIT
    } else {
        x.abs()
    };
    let is_small = size < 8.0;
    let raised = stirling(exact_sum(size, if is_small { 8.0 } else { 0.0 }));
    let divisor = if is_small {
        stage!(rising_product(size))
    } else {
        pair(1.0, 0.0)
    };
    let positive = Scaled {
        value: stage!(quotient(normalised(raised.value), divisor)),
        shifted: raised.shifted,
    };
    if x.abs() < NEGLIGIBLE {
        1.0 / x
    } else if x < 0.0 {
        let sine = stage!(sine_of_half_turns(-x));
        stage!(reflected(positive, size, sine))
    } else {
        stage!(scaled(rounded(positive.value), positive.shifted))
    }
}

/// Γ(`z`), for a `z` of at least 8.
#[inline(always)]
fn stirling(z: Pair) -> Scaled {
    let leading = precise_ln(z.high);
    let logarithm = stage!({
        // ln Γ(z) is (z - 1/2) (ln(z) - 1) + (ln(2π) - 1) / 2 + the series.
        let inverse = 1.0 / z.high;
        let ln_z = pair(leading.high - 1.0, z.low.mul_add(inverse, leading.low));
        let main = product(pair(z.high - 0.5, z.low), ln_z);
        let series = inverse * polynomial(inverse * inverse, STIRLING);
        plus(
            sum(main, pair(STIRLING_OFFSET, STIRLING_OFFSET_LOW)),
            series,
        )
    });
    stage!(precise_exp(logarithm))
}

/// z (z + 1) … (z + 7).
#[inline(always)]
fn rising_product(z: Float) -> Pair {
    // The factors go in couples from the ends inwards: (z + 1) (z + 6) is z (z + 7) + 6, and so on.
    let ends = times(exact_sum(z, 7.0), z);
    let outer = product(ends, plus(ends, 6.0));
    let inner = product(plus(ends, 10.0), plus(ends, 12.0));
    product(outer, inner)
}

/// sin(π `count`), which is exactly zero for a whole count.
#[inline(always)]
fn sine_of_half_turns(count: Float) -> Float {
    let within_turn = (0.5 * count).trunc().mul_add(-2.0, count);
    let shifted = within_turn.mul_add(2.0, ROUNDER);
    let rest = within_turn.mul_add(2.0, ROUNDER - shifted);
    let angle = Angle {
        quarters: shifted.to_bits(),
        rest: times(pair(HALF_PI, HALF_PI_LOW), rest),
    };
    sine_after(angle, 0)
}

/// Γ(-z), given Γ(z) and sin(πz).
#[inline(always)]
fn reflected(positive: Scaled, z: Float, sine: Float) -> Float {
    let divisor = times(times(positive.value, z), sine);
    let value = rounded(quotient(pair(-2.0 * HALF_PI, -2.0 * HALF_PI_LOW), divisor));
    let result = scaled(value, ROUNDER - (positive.shifted - ROUNDER));
    // The negative whole numbers are poles, with another sign on each side.
    if sine == 0.0 { Float::NAN } else { result }
}
