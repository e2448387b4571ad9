//! `ln` and its kin.
//!
//! An argument is 2^k (1 + f), with 1 + f between √½ and √2. The logarithm of 1 + f is 2 atanh(s),
//! where s = f / (2 + f). That series has only odd powers, and s is small, so it needs few terms.

use super::Float;
use super::constants::{BIAS, FRACTION_MASK, FRACTION_WIDTH, LN, LN_2, LN_2_LOW, LOG2_E};
use super::constants::{LOG2_E_LOW, LOG10_E, LOG10_E_LOW, NEGLIGIBLE, NORMALISER, ONE_BITS};
use super::constants::{
    PRECISE_LN, PRECISION, ROOT_HALF_BITS, ROUNDER, TWO_THIRDS, TWO_THIRDS_LOW,
};
use super::pair::{
    Pair, exact_product, exact_sum, normalised, ordered_sum, pair, product, quotient, rounded,
};
use super::polynomial::{careful_polynomial, polynomial};

/// The number 2^k (1 + f).
#[derive(Clone, Copy)]
struct Factored {
    k: Float,
    /// This is 1 + f.
    near_one: Float,
}

#[inline(always)]
pub(crate) fn ln(x: Float) -> Float {
    stage!({
        let factored = factorise(x);
        let rest = rounded(series(factored.near_one, factored.k * LN_2_LOW));
        unless_special(x, factored.k.mul_add(LN_2, rest))
    })
}

#[inline(always)]
pub(crate) fn log2(x: Float) -> Float {
    stage!({
        let factored = factorise(x);
        let fraction = product(
            normalised(series(factored.near_one, 0.0)),
            pair(LOG2_E, LOG2_E_LOW),
        );
        let leading = ordered_sum(factored.k, fraction.high);
        unless_special(x, leading.high + (leading.low + fraction.low))
    })
}

#[inline(always)]
pub(crate) fn log10(x: Float) -> Float {
    stage!({
        let logarithm = product(ln_as_pair(x), pair(LOG10_E, LOG10_E_LOW));
        unless_special(x, rounded(logarithm))
    })
}

#[inline(always)]
pub(crate) fn log(x: Float, base: Float) -> Float {
    let above = stage!(ln_as_pair(x));
    let below = stage!(ln_as_pair(base));
    stage!({
        let rough = unless_special(x, above.high) / unless_special(base, below.high);
        if rough.is_finite() && rough != 0.0 {
            rounded(quotient(above, below))
        } else {
            rough
        }
    })
}

#[inline(always)]
pub(crate) fn ln_1p(x: Float) -> Float {
    let logarithm = ln_of_pair(exact_sum(1.0, x));
    if x.abs() < NEGLIGIBLE { x } else { logarithm }
}

/// The logarithm of a pair, whose low part is within a few of the high part's last places.
#[inline(always)]
pub(super) fn ln_of_pair(x: Pair) -> Float {
    stage!({
        let leading = ln_as_pair(x.high);
        let ratio = x.low / x.high;
        // Near 1 the ratio is much of the result, so its own logarithm needs two terms.
        let correction = (-0.5 * ratio).mul_add(ratio, leading.low);
        unless_special(x.high, leading.high + (ratio + correction))
    })
}

/// `logarithm`, unless `x` is zero, negative, infinite or NaN.
#[inline(always)]
pub(super) fn unless_special(x: Float, logarithm: Float) -> Float {
    // Zero wraps around to the greatest integer, so one comparison finds all four.
    if x.to_bits().wrapping_sub(1) < Float::INFINITY.to_bits() - 1 {
        logarithm
    } else if x == 0.0 {
        -Float::INFINITY
    } else if x < 0.0 {
        Float::NAN
    } else {
        x
    }
}

/// The factors of a positive, finite number.
#[inline(always)]
fn factorise(x: Float) -> Factored {
    let is_subnormal = x < Float::MIN_POSITIVE;
    let normal = if is_subnormal { x * NORMALISER } else { x };
    let offset = if is_subnormal {
        ROUNDER + BIAS + PRECISION
    } else {
        ROUNDER + BIAS
    };
    // After this addition, the exponent's field steps up at √2 and not at 2.
    let moved = normal.to_bits().wrapping_add(ONE_BITS - ROOT_HALF_BITS);
    // Placing the field in the lowest bits of a float converts it. AVX2 has no other quick way.
    let k = Float::from_bits((moved >> FRACTION_WIDTH) | ROUNDER.to_bits()) - offset;
    let near_one = Float::from_bits((moved & FRACTION_MASK) + ROOT_HALF_BITS);
    Factored { k, near_one }
}

/// The logarithm of a number between √½ and √2, plus a `tiny` one. Its low part is up to a fifth of it.
#[inline(always)]
fn series(near_one: Float, tiny: Float) -> Pair {
    let f = near_one - 1.0;
    let s = f / (near_one + 1.0);
    let square = s * s;
    // 2s equals f - f²/2 + s f²/2. In that form, the error of s falls only on a small term.
    let half = 0.5 * f;
    let small = (square * s).mul_add(polynomial(square, LN), s.mul_add(half * f, tiny));
    pair(f, (-half).mul_add(f, small))
}

/// The logarithm of a positive, finite number, with an error of about a third of a last place.
#[inline(always)]
fn ln_as_pair(x: Float) -> Pair {
    let factored = factorise(x);
    with_power_of_two(factored.k, series(factored.near_one, 0.0))
}

/// The logarithm of a positive, finite number, with a dozen more bits than a float has.
#[inline(always)]
pub(super) fn precise_ln(x: Float) -> Pair {
    stage!({
        let factored = factorise(x);
        let f = factored.near_one - 1.0;
        let s = quotient(pair(f, 0.0), ordered_sum(2.0, f));
        let square = product(s, s);
        // The series is 2s + s³ (2/3 + s² tail).
        let tail = careful_polynomial(square.high, PRECISE_LN);
        let factor = square.high.mul_add(tail, TWO_THIRDS);
        let lost = square.high.mul_add(tail, TWO_THIRDS - factor);
        let factor_low = square.low.mul_add(tail, lost + TWO_THIRDS_LOW);
        let cubic = product(product(square, s), pair(factor, factor_low));
        let leading = ordered_sum(2.0 * s.high, cubic.high);
        let low = leading.low + s.low.mul_add(2.0, cubic.low);
        with_power_of_two(factored.k, pair(leading.high, low))
    })
}

/// k ln(2) + `rest`, as a normalised pair. `rest` is less than ln(2) in size.
#[inline(always)]
fn with_power_of_two(k: Float, rest: Pair) -> Pair {
    let whole = exact_product(k, LN_2);
    let leading = ordered_sum(whole.high, rest.high);
    let low = leading.low + k.mul_add(LN_2_LOW, whole.low);
    ordered_sum(leading.high, low + rest.low)
}
