//! Reducing a large angle, after Payne and Hanek.
//!
//! The angle is a whole number m of 53 bits, times 2^e. It has m 2^e (2/π) quarter turns, of which
//! only the remainder by 4 matters. The digits of 2^e (2/π) from the fours upwards add multiples of 4,
//! so they can be left out. The next 192 digits are the *window*. They are enough even for the float
//! that lies closest to a multiple of π/2, which loses 62 bits by cancellation.

use super::constants::{FRACTION_MASK, FRACTION_WIDTH, HALF_PI, HALF_PI_LOW, ONE_BITS, ROUNDER};
use super::functions::pair::{ordered_sum, pair, product};
use super::functions::trigonometric::Angle;
use super::two_over_pi::TWO_OVER_PI;
use super::{Bits, Float};

/// The window is used in four pieces of 48 bits. This is the ratio of one's last place to the next's.
const PIECE: Float = 281_474_976_710_656.0;
const PIECE_MASK: Bits = 0xffff_ffff_ffff;
/// The float whose last place is 1, and whose fraction is zero.
const WHOLE: Float = 4_503_599_627_370_496.0;
/// The last places of the pieces. The first has the twos and the ones.
const FIRST_PLACE: Float = 4.0 / PIECE;
const SECOND_PLACE: Float = FIRST_PLACE / PIECE;
const THIRD_PLACE: Float = SECOND_PLACE / PIECE;
const FOURTH_PLACE: Float = THIRD_PLACE / PIECE;
/// Half of the most that m times a piece can be.
const SECOND_MIDDLE: Float = 64.0;
const THIRD_MIDDLE: Float = SECOND_MIDDLE / PIECE;

/// Consecutive words of 2/π.
#[derive(Clone, Copy)]
struct Words {
    first: Bits,
    second: Bits,
    third: Bits,
    fourth: Bits,
}

/// Reduces a finite angle of at least 1.
#[inline(always)]
pub(super) fn reduce_large(size: Float) -> Angle {
    // The table is laid out so that the window starts at the digit whose number is the exponent.
    let start = size.to_bits().wrapping_sub(ONE_BITS) >> FRACTION_WIDTH;
    let words = stage!(words_from(start >> 6));
    stage!(reduce_with(size, words, start & 63))
}

/// The four words from `position` on, which is below 16.
///
/// A load from a table would keep AVX2 from vectorising the caller's loop. So each bit of the position
/// chooses between two overlapping lists of words, which grow shorter from one bit to the next.
#[inline(always)]
fn words_from(position: Bits) -> Words {
    let mut words = TWO_OVER_PI;
    let mut distance = 8;
    while distance > 0 {
        let moves = position & distance as Bits != 0;
        let mut k = 0;
        while k < 11 {
            let here = words[k];
            let there = words[k + distance];
            words[k] = if moves { there } else { here };
            k += 1;
        }
        distance /= 2;
    }
    Words {
        first: words[0],
        second: words[1],
        third: words[2],
        fourth: words[3],
    }
}

/// The 64 bits that start `shift` bits into `upper`, and go on in `lower`.
#[inline(always)]
fn across(upper: Bits, lower: Bits, shift: Bits) -> Bits {
    // A shift by all 64 bits is not allowed, so the second goes in two steps.
    (upper << shift) | (lower >> 1 >> (63 - shift))
}

/// The lowest 48 of these `bits` as a float, in which the last has this `place`.
#[inline(always)]
fn piece(bits: Bits, place: Float) -> Float {
    let base = WHOLE * place;
    Float::from_bits((bits & PIECE_MASK) | base.to_bits()) - base
}

/// `a` times `b`, rounded to a multiple of `place`.
#[inline(always)]
fn rounded_product(a: Float, b: Float, place: Float) -> Float {
    a.mul_add(b, ROUNDER * place) - ROUNDER * place
}

/// Reduces `size`, whose window starts `shift` bits into `words`.
#[inline(always)]
fn reduce_with(size: Float, words: Words, shift: Bits) -> Angle {
    let upper = across(words.first, words.second, shift);
    let middle = across(words.second, words.third, shift);
    let lower = across(words.third, words.fourth, shift);
    let first = piece(upper >> 16, FIRST_PLACE);
    let second = piece((upper << 32) | (middle >> 32), SECOND_PLACE);
    let third = piece((middle << 16) | (lower >> 48), THIRD_PLACE);
    let fourth = piece(lower, FOURTH_PLACE);
    let m = Float::from_bits((size.to_bits() & FRACTION_MASK) | WHOLE.to_bits());

    // Each product is cut in two at the last place of the piece before. The halves that meet there
    // are small multiples of one place, so they add exactly. The first product's upper half is whole
    // turns, and is dropped.
    let turns = (m * first * 0.25).trunc();
    let second_upper = rounded_product(m, second, 4.0 * FIRST_PLACE);
    let third_upper = rounded_product(m, third, 4.0 * SECOND_PLACE);
    // An upper half can have 53 bits by itself, so it is first moved by half its range. For the second
    // that is whole turns. What the third loses is given to the second.
    let second_centred = second_upper - (SECOND_MIDDLE - THIRD_MIDDLE);
    let third_centred = third_upper - THIRD_MIDDLE;
    let coarse = m.mul_add(first, -4.0 * turns) + second_centred;
    let fine = m.mul_add(second, -second_upper) + third_centred;
    let finest = m.mul_add(fourth, m.mul_add(third, -third_upper));

    let shifted = coarse + ROUNDER;
    let rest = ordered_sum(coarse - (shifted - ROUNDER), fine);
    Angle {
        quarters: shifted.to_bits(),
        rest: product(
            pair(rest.high, rest.low + finest),
            pair(HALF_PI, HALF_PI_LOW),
        ),
    }
}
