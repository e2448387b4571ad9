//! Evaluating a polynomial.

use super::Float;

/// The value at `x` of the polynomial with these `coefficients`, the lowest power's first.
///
/// Horner's rule is one long chain, of which each link must wait for the last. So the even and the
/// odd powers each have a chain of their own.
#[inline(always)]
pub(super) fn polynomial<const N: usize>(x: Float, coefficients: [Float; N]) -> Float {
    in_two_chains(x, coefficients, 0)
}

/// The same, for a polynomial that is much of a function's value. The lowest terms, whose rounding
/// errors count most, are added by the plain rule.
#[inline(always)]
pub(super) fn careful_polynomial<const N: usize>(x: Float, coefficients: [Float; N]) -> Float {
    in_two_chains(x, coefficients, 2)
}

/// The same by the plain rule alone, which takes longest from start to end, but has the fewest steps.
#[inline(always)]
pub(super) fn horner<const N: usize>(x: Float, coefficients: [Float; N]) -> Float {
    in_two_chains(x, coefficients, N)
}

/// At least the `plain` lowest terms are left to Horner's rule.
#[inline(always)]
fn in_two_chains<const N: usize>(x: Float, coefficients: [Float; N], plain: usize) -> Float {
    let square = x * x;
    let mut upper = coefficients[N - 1];
    let mut lower = coefficients[N - 2];
    let mut left = N - 2;
    while left >= plain + 2 {
        upper = upper.mul_add(square, coefficients[left - 1]);
        lower = lower.mul_add(square, coefficients[left - 2]);
        left -= 2;
    }
    let mut value = upper.mul_add(x, lower);
    while left > 0 {
        left -= 1;
        value = value.mul_add(x, coefficients[left]);
    }
    value
}
