//! Reducing a large angle, after Payne and Hanek.
//!
//! The angle has `size` times 2/π quarter turns, of which only the remainder by 4 matters. The larger it
//! is, the more of the leading digits of 2/π only add multiples of 4. So each of four ranges of sizes has
//! its own *window* on the digits that follow those, as the sum of two `f64`s.

use super::functions::pair::pair;
use super::functions::trigonometric::Angle;
use super::two_over_pi::{WIDE_HALF_PI, WIDE_ROUNDER, WINDOW_HIGHS, WINDOW_LOWS, WINDOW_STARTS};
use super::{Bits, Float};

/// Reduces a finite angle.
#[inline(always)]
pub(super) fn reduce_large(size: Float) -> Angle {
    stage!({
        let wide = size as f64;
        let high = of_range(size, WINDOW_HIGHS);
        let low = of_range(size, WINDOW_LOWS);
        // The low part can add an eighth of a quarter turn, so the nearest count takes two steps.
        let most = wide.mul_add(high, WIDE_ROUNDER);
        let excess = wide.mul_add(high, WIDE_ROUNDER - most);
        let shifted = most + wide.mul_add(low, excess);
        let radians = wide.mul_add(low, excess - (shifted - most)) * WIDE_HALF_PI;
        let leading = radians as Float;
        Angle {
            quarters: shifted.to_bits() as Bits,
            rest: pair(leading, (radians - leading as f64) as Float),
        }
    })
}

/// The one of `choices` for the range that has `size`.
#[inline(always)]
fn of_range(size: Float, choices: [f64; 4]) -> f64 {
    let lower = if size < WINDOW_STARTS[0] {
        choices[0]
    } else {
        choices[1]
    };
    let upper = if size < WINDOW_STARTS[2] {
        choices[2]
    } else {
        choices[3]
    };
    if size < WINDOW_STARTS[1] {
        lower
    } else {
        upper
    }
}
