//! Numbers with twice the precision, each the sum of two floats.
//!
//! The rounding error of a sum or a product is itself a float, and a few more operations find it.
//! None of this holds for infinities, so callers choose another result for those.

use super::Float;

/// The number `high + low`, of which `low` is much the smaller.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub(crate) high: Float,
    pub(crate) low: Float,
}

#[inline(always)]
pub(crate) fn pair(high: Float, low: Float) -> Pair {
    Pair { high, low }
}

#[inline(always)]
pub(super) fn rounded(x: Pair) -> Float {
    x.high + x.low
}

/// The sum of any two floats.
#[inline(always)]
pub(super) fn exact_sum(a: Float, b: Float) -> Pair {
    let high = a + b;
    let share_of_b = high - a;
    let share_of_a = high - share_of_b;
    pair(high, (a - share_of_a) + (b - share_of_b))
}

/// The sum of two floats, in half as many steps. It is exact if `large` is no less in size than
/// `small`, or is a multiple of that one's last place.
#[inline(always)]
pub(crate) fn ordered_sum(large: Float, small: Float) -> Pair {
    let high = large + small;
    pair(high, small - (high - large))
}

#[inline(always)]
pub(super) fn exact_product(a: Float, b: Float) -> Pair {
    let high = a * b;
    pair(high, a.mul_add(b, -high))
}

#[inline(always)]
pub(super) fn sum(a: Pair, b: Pair) -> Pair {
    let leading = exact_sum(a.high, b.high);
    pair(leading.high, leading.low + (a.low + b.low))
}

#[inline(always)]
pub(super) fn plus(a: Pair, b: Float) -> Pair {
    let leading = exact_sum(a.high, b);
    pair(leading.high, leading.low + a.low)
}

#[inline(always)]
pub(crate) fn product(a: Pair, b: Pair) -> Pair {
    let leading = exact_product(a.high, b.high);
    let low = a.high.mul_add(b.low, leading.low);
    pair(leading.high, a.low.mul_add(b.high, low))
}

#[inline(always)]
pub(super) fn times(a: Pair, b: Float) -> Pair {
    let leading = exact_product(a.high, b);
    pair(leading.high, a.low.mul_add(b, leading.low))
}

/// `a / b`. The low part of `b` must be within a few of the high part's last places.
#[inline(always)]
pub(super) fn quotient(a: Pair, b: Pair) -> Pair {
    let inverse = 1.0 / b.high;
    let high = a.high * inverse;
    let remainder = (-high).mul_add(b.high, a.high) + (-high).mul_add(b.low, a.low);
    pair(high, remainder * inverse)
}

/// The square root of a number that is not negative.
#[inline(always)]
pub(super) fn square_root(x: Pair) -> Pair {
    let high = x.high.sqrt();
    let remainder = (-high).mul_add(high, x.high) + x.low;
    // The least number changes no other root, and keeps that of zero from dividing zero by zero.
    pair(high, remainder / high.mul_add(2.0, Float::MIN_POSITIVE))
}

/// The same number, with a low part of at most half the high part's last place.
#[inline(always)]
pub(super) fn normalised(x: Pair) -> Pair {
    ordered_sum(x.high, x.low)
}
