//! Where the functions are tried.

use crate::format::Format;
use crate::functions::Function;
use fastrand::Rng;
use rug::Float;
use rug::float::Constant;
use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

/// Each draws one kind of argument.
const KINDS: [fn(&mut Rng, Format) -> f64; 9] = [
    |random, format| format.with_bits(random.u64(..)),
    |random, _| within(random, 1.0),
    |random, _| within(random, 8.0),
    |random, _| within(random, 40.0),
    // This reaches from where `exp` underflows to where it overflows.
    |random, format| within(random, 0.85 * f64::from(format.top())),
    |random, format| within(random, 1.0) * size_within(random, format.precision()),
    // The algorithms change their ways at these points.
    |random, format| {
        let point = [0.5, 1.0, SQRT_2, SQRT_2 / 2.0, LN_2 / 2.0, 2.0, 8.0][random.usize(..7)];
        near(random, format, point) * within(random, 1.0).signum()
    },
    // These are the zeros and poles of the trigonometric functions, and the poles of `gamma`.
    |random, format| {
        let count = (size_within(random, 24) * 16.0).round();
        near(random, format, count * FRAC_PI_2)
    },
    |random, format| {
        let pole = -f64::from(random.u32(..190));
        near(random, format, pole)
    },
];

fn within(random: &mut Rng, limit: f64) -> f64 {
    limit * (2.0 * random.f64() - 1.0)
}

/// A positive number whose logarithm is spread evenly.
fn size_within(random: &mut Rng, exponent: i32) -> f64 {
    within(random, exponent.into()).exp2()
}

fn near(random: &mut Rng, format: Format, point: f64) -> f64 {
    point * (1.0 + within(random, 1.0) * 0.5f64.powi(random.i32(2..format.precision() + 4)))
}

/// For each exponent of `f64`, the angles with the largest digits, and those that lie closest to a
/// multiple of π/2. The digits of the latter are denominators of a continued fraction, or multiples.
fn hard_angles() -> Vec<f64> {
    const LIMIT: f64 = (1u64 << 53) as f64;
    let quarters_per_radian: Float = 2 / Float::with_val(1400, Constant::Pi);
    let mut angles = Vec::new();
    for exponent in -52..=971 {
        let place = 2f64.powi(exponent);
        angles.extend([1.0, 2.0, 3.0, 4.0].map(|less| (LIMIT - less) * place));
        let mut rest: Float = Float::with_val(1400, &quarters_per_radian) * place;
        let mut earlier = 0.0;
        let mut digits = 1.0;
        while digits < LIMIT {
            if digits > LIMIT / 1024.0 {
                angles.push(digits * place);
                angles.push(((LIMIT - 1.0) / digits).floor() * digits * place);
            }
            rest = rest.fract().recip();
            let next = rest.to_f64().floor().mul_add(digits, earlier);
            earlier = digits;
            digits = next;
        }
    }
    angles
}

/// So many `samples` of each kind, and the arguments that are known to be hard.
pub(crate) fn sampled(function: &Function, format: Format, samples: usize) -> Vec<[f64; 2]> {
    let random = &mut Rng::with_seed(17);
    let mut all = special(format);
    // No `f64` is closer to a multiple of π/2 than the first, nor any `f32` than the second.
    all.push([6_381_956_970_095_103.0 * 2f64.powi(797), 1.0]);
    all.push([16_367_173.0 * 2f64.powi(72), 1.0]);
    if ["sin", "cos", "tan"].contains(&function.name) {
        all.extend(hard_angles().into_iter().map(|x| [x, 1.0]));
    }
    for kind in KINDS {
        for _ in 0..samples {
            let x = format.round(kind(random, format));
            all.push([x, KINDS[random.usize(..KINDS.len())](random, format)]);
            if function.name == "powf" {
                // The error of the logarithm counts most where the result is nearly out of range.
                all.push([
                    x.abs(),
                    within(random, 1.2 * f64::from(format.top())) / x.abs().log2(),
                ]);
            } else if function.arity == 2 {
                all.push([x, x * within(random, 2.0)]);
            }
        }
    }
    all.into_iter()
        .map(|both| both.map(|x| format.round(x)))
        .collect()
}

/// Every couple of the values at which a function may have a special case.
pub(crate) fn special(format: Format) -> Vec<[f64; 2]> {
    let least = format.with_bits(1);
    let odd = 2f64.powi(format.precision()) - 1.0;
    let sizes = [
        0.0,
        least,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        2000.0,
        2001.0,
        odd,
        odd + 1.0,
    ];
    let sizes = sizes
        .into_iter()
        .chain([format.greatest(), f64::INFINITY, f64::NAN]);
    let values = Vec::from_iter(sizes.flat_map(|size| [size, -size]));
    couples(&values, &values)
}

/// Small whole numbers, halves, and their powers.
pub(crate) fn round_numbers(function: &Function, format: Format) -> Vec<[f64; 2]> {
    let halves = Vec::from_iter((-80..=120).map(|k| f64::from(k) / 2.0));
    let mut values = halves.clone();
    values.extend((-1074..1024).map(|k| f64::from(k).exp2()));
    values.extend((2..100).flat_map(|base: i32| (2..23).map(move |k| f64::from(base).powi(k))));
    values.extend((-1100..1100).map(f64::from));
    values.retain(|&x| format.round(x) == x);
    if function.arity == 1 {
        return couples(&values, &[0.0]);
    }
    let mut all = couples(&halves, &halves);
    all.extend(couples(&values, &[-1.0, 0.25, 0.5, 1.0, 2.0, 10.0]));
    all.extend(couples(&[2.0, 10.0], &values));
    all
}

fn couples(firsts: &[f64], seconds: &[f64]) -> Vec<[f64; 2]> {
    let each = firsts
        .iter()
        .flat_map(|&x| seconds.iter().map(move |&y| [x, y]));
    each.collect()
}
