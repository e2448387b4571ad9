//! Operators, casts and methods give rustc's bits, at the edges of each type too.
#![allow(clippy::unnecessary_cast)]

use crate::harness::*;
use kokkos::prelude::*;

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| [a, b]))
        .collect()
}

macro_rules! edges {
    ($t:ty) => {{
        let small = [
            0,
            1,
            2,
            3,
            7,
            8,
            15,
            16,
            31,
            33,
            64,
            65,
            100,
            -1,
            -2,
            -7,
            -100,
            0x1234_5678_9abc_def1i64,
        ];
        let limits = [
            <$t>::MIN,
            <$t>::MIN + 1,
            <$t>::MAX / 2,
            <$t>::MAX / 2 + 1,
            <$t>::MAX - 1,
            <$t>::MAX,
        ];
        pairs(&Vec::from_iter(
            small.map(|value| value as $t).into_iter().chain(limits),
        ))
    }};
}

macro_rules! check_integers {
    ($space:expr, $($t:ty)*) => {$(
        assert_agrees!($space, edges!($t), |pair| {
            let [a, b] = pair;
            let (by, divisor) = (b as u32, if b == 0 || b == !0 { 3 } else { b });
            let small = by % <$t>::BITS;
            let overflows = [a.overflowing_add(b).1, a.overflowing_sub(b).1, a.overflowing_mul(b).1];
            [
                [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(), a.wrapping_pow(by % 70)],
                [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.min(b), a.max(b)],
                [a / divisor, a % divisor, a.div_euclid(divisor), a.rem_euclid(divisor), a.wrapping_div(b | 1)],
                [a << small, a >> small, a.wrapping_shl(by), a.wrapping_shr(by), a.wrapping_rem(b | 1)],
                [a.rotate_left(by), a.rotate_right(by), a.swap_bytes(), a.reverse_bits(), (!a & b) ^ (a | 5)],
                [a.count_ones() as $t, a.count_zeros() as $t, a.leading_zeros() as $t, a.trailing_zeros() as $t, a.abs_diff(b) as $t],
                [a.leading_ones() as $t, a.trailing_ones() as $t, a.max(1).ilog2() as $t, a.max(1).isqrt(), a.clamp(2, 99)],
                [overflows[0] as $t, overflows[1] as $t, overflows[2] as $t, (a < b) as $t, (a % 4).pow(3)],
                [a as f32 as $t, a as f64 as $t, a as u8 as $t, a as i16 as $t, (a as i64 >> 7) as $t],
            ]
        });
    )*};
}

fn signed_integers(space: &Subject) -> Outcome {
    check_integers!(space, i8 i16 i32 i64);
    assert_agrees!(space, edges!(i16), |pair| {
        let [a, b] = pair;
        let signs = a.is_negative() as i16 + 2 * b.is_positive() as i16;
        [
            a.wrapping_abs(),
            (a / 2).abs(),
            -(b / 2),
            a.signum(),
            (a.unsigned_abs() / 3).cast_signed(),
            signs,
        ]
    });
    Ok(())
}

fn unsigned_integers(space: &Subject) -> Outcome {
    check_integers!(space, u8 u16 u32 usize);
    assert_agrees!(space, edges!(u8), |pair| {
        let [a, b] = pair;
        let tests = u8::from(a.is_power_of_two()) + 2 * u8::from(a.is_multiple_of(b));
        let rounded = (a / 2).next_multiple_of(b / 2 + 1);
        [
            a.div_ceil(b | 1),
            rounded,
            (a / 2).next_power_of_two(),
            a.wrapping_add_signed(b.cast_signed()),
            tests,
        ]
    });
    Ok(())
}

macro_rules! check_floats {
    ($space:expr, $($t:ident)*) => {$(
        let magnitudes = [0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 255.5, 1e10, 2_147_483_648.0, 1e19, 1e30];
        let extremes = [$t::MIN_POSITIVE, $t::MIN_POSITIVE / 8.0, $t::EPSILON, $t::MAX, $t::INFINITY, $t::NAN];
        let values = Vec::from_iter(magnitudes.into_iter().chain(extremes).flat_map(|value| [value, -value]));
        assert_agrees!($space, pairs(&values), |pair| {
            let [a, b] = pair;
            let classes = [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_sign_negative(), a <= b, a != b];
            let mut class = 0u8;
            for k in 0..classes.len() {
                class |= (classes[k] as u8) << k;
            }
            [
                [a + b, a - b, a * b, a / b, a % b, -a, a * b + 0.1, a.mul_add(b, 0.1)],
                [a.sqrt(), a.abs(), a.recip(), a.signum(), a.copysign(b), a.min(b) + 0.0, a.max(b) + 0.0, a.clamp(-1.0, 2.0)],
                [a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract(), a.rem_euclid(b), a.div_euclid(b)],
                [a as u8 as $t, a as i8 as $t, a as i32 as $t, a as u32 as $t, a as i64 as $t, a as u64 as $t, a as f32 as $t, class as $t],
                [a.to_degrees(), a.to_radians(), $t::from_bits(a.to_bits() ^ 1), $t::abs(b), $t::EPSILON, $t::NAN, $t::MIN, 1e-3],
            ]
        });
    )*};
}

#[allow(clippy::needless_range_loop)]
fn exact_float_operations(space: &Subject) -> Outcome {
    check_floats!(space, f32 f64);
    Ok(())
}

/// Pairs of 53-bit integers whose quotient is as near as can be to the midpoint of two `f64`s.
fn hard_quotients(count: usize) -> Vec<[f64; 2]> {
    const DIGITS: std::ops::Range<u64> = 1 << 52..1 << 53;
    let at_the_ends = (0..200).flat_map(|k| [DIGITS.start + 1 + 2 * k, DIGITS.end - 1 - 2 * k]);
    let scattered =
        (1u64..).map(|k| k.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11 | DIGITS.start | 1);
    let mut hard = Vec::new();
    for divisor in at_the_ends.chain(scattered) {
        // Newton's steps give the inverse modulo 2^64.
        let mut inverse = divisor;
        for _ in 0..5 {
            inverse = inverse.wrapping_mul(2u64.wrapping_sub(divisor.wrapping_mul(inverse)));
        }
        for (miss, shift) in [(1i64, 53), (-1, 53), (3, 53), (1, 54), (-1, 54), (-3, 54)] {
            // The product of this odd number and the divisor misses a multiple of 2^shift by `miss`.
            let midpoint = (inverse.wrapping_mul(miss as u64) % (1 << 54)) | (1 << 53);
            let product = midpoint as i128 * divisor as i128 - miss as i128;
            let dividend = (product >> shift) as u64;
            if product % (1 << shift) == 0 && DIGITS.contains(&dividend) {
                hard.push([dividend as f64, divisor as f64]);
            }
        }
        hard.push([DIGITS.start as f64, divisor as f64]);
        if hard.len() >= count {
            break;
        }
    }
    hard
}

/// A GPU shares one reciprocal among quotients, and has other ways for zeros and extreme sizes.
fn quotients_are_rounded_correctly_at_every_size(space: &Subject) -> Outcome {
    let exponents = [
        -1074, -1040, -1023, -1022, -970, -962, -961, -960, -56, 0, 1, 960, 1016, 1017, 1022, 1023,
    ];
    let scaled = |digits: f64, exponent: i32| {
        digits / 2f64.powi(52) * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
    };
    let mut inputs = hard_quotients(*sizes(space, 3000, [200_000]).last().unwrap());
    for [dividend, divisor] in inputs.clone().into_iter().step_by(inputs.len() / 20) {
        for [above, below] in pairs(&exponents) {
            inputs.push([scaled(dividend, above), scaled(divisor, below)]);
        }
    }
    assert_agrees!(space, inputs, |pair| {
        let [a, b] = pair;
        let zero = a * 0.0;
        [
            a / b,
            -a / b,
            a / -b,
            b / a,
            zero / b,
            -zero / b,
            zero / -b,
            -zero / -b,
            a / zero,
        ]
    });
    Ok(())
}

fn powi_squares_and_multiplies(space: &Subject) -> Outcome {
    let data = noise(500);
    let x = view_of(space, "x", &data);
    let mut y = View::<[f64; 4]>::zeros(space, "y", [500])?;
    parallel_for(
        "powi",
        space.range(0..500),
        kernel!(|i| y[i] = [
            x[i].powi(0),
            x[i].powi(5),
            x[i].powi(-6),
            f64::powi(x[i], 3)
        ]),
    )?;
    let by_hand = |v: &f64| {
        [
            1.0,
            v * ((v * v) * (v * v)),
            1.0 / ((v * v) * ((v * v) * (v * v))),
            v * (v * v),
        ]
    };
    assert_eq!(y.to_vec()?, Vec::from_iter(data.iter().map(by_hand)));
    Ok(())
}

/// CUDA 13.0's assembler gets the plain translations of these wrong.
fn short_negations_wrap_and_truth_becomes_a_float(space: &Subject) -> Outcome {
    assert_agrees!(space, edges!(i16), |pair| {
        let [a, b] = pair;
        [
            a.wrapping_neg(),
            a.wrapping_abs(),
            a.wrapping_mul(-1),
            a.wrapping_div(-1),
            -(a as i32) as i16,
        ]
        .map(|c| [c as i64, (c > b) as i64])
    });
    assert_agrees!(space, [[0.0, 1.0], [1e300, -1.0], [3.0, 2.0]], |pair| {
        let (mut flag, mut x) = (pair[1] > 0.0, pair[0] as f32);
        if x > f32::MAX {
            (flag, x) = (x < 0.0, f32::MAX.round());
        } else {
            x = f32::INFINITY;
        }
        ((flag as u64 != 0 && x >= f32::MAX) as i16 as f32).to_bits() as u64
    });
    Ok(())
}

suite!(
    short_negations_wrap_and_truth_becomes_a_float,
    signed_integers,
    unsigned_integers,
    exact_float_operations,
    quotients_are_rounded_correctly_at_every_size,
    powi_squares_and_multiplies,
);
