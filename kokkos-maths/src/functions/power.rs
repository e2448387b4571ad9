//! `powf`, as exp(y ln(x)). The product can be as large as 700, so the logarithm needs extra bits.

use super::Float;
use super::exponential::{precise_exp, scaled};
use super::logarithm::{precise_ln, unless_special};
use super::pair::{pair, rounded, times};

#[inline(always)]
pub(crate) fn powf(x: Float, y: Float) -> Float {
    let logarithm = precise_ln(x.abs());
    // The infinite logarithms of 0 and infinity end as the right 0 or infinity.
    let high = unless_special(x.abs(), logarithm.high);
    let low = logarithm.low;
    let size = stage!({
        let power = precise_exp(times(pair(high, low), y));
        scaled(rounded(power.value), power.shifted)
    });
    if (x > 0.0) & x.is_finite() & y.is_finite() {
        size
    } else {
        stage!(with_sign(x, y, size))
    }
}

/// `x` to the power `y`, given the `size` of that. The special cases are those of IEEE 754.
#[inline(always)]
fn with_sign(x: Float, y: Float, size: Float) -> Float {
    let half = 0.5 * y;
    let is_whole = y.trunc() == y;
    let is_odd = is_whole & (half.trunc() != half);
    let is_one = (y == 0.0) | (x == 1.0) | ((x == -1.0) & y.is_infinite());
    let has_no_value = (x < 0.0) & x.is_finite() & !is_whole;
    let signed = if is_odd { size.copysign(x) } else { size };
    let checked = if has_no_value { Float::NAN } else { signed };
    if is_one { 1.0 } else { checked }
}
