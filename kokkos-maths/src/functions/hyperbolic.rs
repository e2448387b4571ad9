//! The hyperbolic functions and their inverses, from the exponential and the logarithm.

use super::Float;
use super::constants::{EXP_NEGLIGIBLE, LARGE, LN_2, SMALL};
use super::exponential::{less_one, precise_exp, scaled};
use super::logarithm::{ln_1p, ln_of_pair};
use super::pair::{exact_product, normalised, pair, plus, rounded, square_root};

#[inline(always)]
pub(crate) fn sinh(x: Float) -> Float {
    let power = stage!(precise_exp(pair(x.abs(), 0.0)));
    let size = stage!({
        if x.abs() < EXP_NEGLIGIBLE {
            // This is exp(x) - exp(-x), in a form in which nothing cancels.
            let excess = less_one(power);
            0.5 * (excess + excess / (excess + 1.0))
        } else {
            scaled(rounded(power.value), power.shifted - 1.0)
        }
    });
    if x.abs() < SMALL { x } else { size.copysign(x) }
}

#[inline(always)]
pub(crate) fn cosh(x: Float) -> Float {
    stage!({
        // Halving the exponential afterwards would overflow too soon.
        let power = precise_exp(pair(x.abs(), 0.0));
        let half = scaled(rounded(power.value), power.shifted - 1.0);
        half + 0.25 / half
    })
}

#[inline(always)]
pub(crate) fn tanh(x: Float) -> Float {
    stage!({
        let twice = 2.0 * x.abs();
        let bounded = if twice > EXP_NEGLIGIBLE {
            EXP_NEGLIGIBLE
        } else {
            twice
        };
        let excess = less_one(precise_exp(pair(bounded, 0.0)));
        let size = if twice > EXP_NEGLIGIBLE {
            1.0
        } else {
            excess / (excess + 2.0)
        };
        size.copysign(x)
    })
}

#[inline(always)]
pub(crate) fn asinh(x: Float) -> Float {
    let size = ln_with_root(x.abs(), 1.0);
    if x.abs() < SMALL { x } else { size.copysign(x) }
}

#[inline(always)]
pub(crate) fn acosh(x: Float) -> Float {
    let size = ln_with_root(x, -1.0);
    if x < 1.0 { Float::NAN } else { size }
}

#[inline(always)]
pub(crate) fn atanh(x: Float) -> Float {
    let size = 0.5 * ln_1p(2.0 * x.abs() / (1.0 - x.abs()));
    size.copysign(x)
}

/// ln(x + √(x² + `offset`)), for an `offset` of ±1.
#[inline(always)]
fn ln_with_root(x: Float, offset: Float) -> Float {
    // For a large x, whose square may overflow, it is ln(x) + ln(2).
    let is_large = x > LARGE;
    let argument = stage!({
        let root = square_root(normalised(plus(exact_product(x, x), offset)));
        if is_large {
            pair(x, 0.0)
        } else {
            plus(root, x)
        }
    });
    ln_of_pair(argument) + if is_large { LN_2 } else { 0.0 }
}
