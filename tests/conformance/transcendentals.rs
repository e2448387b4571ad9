//! How far the functions that IEEE 754 leaves open are from the host's. `--nocapture` prints the distances.

use crate::harness::*;
use kokkos::prelude::*;

const SAMPLES: usize = 1 << 18;

macro_rules! functions {
    (|$x:ident, $positive:ident, $unit:ident| $($name:literal $most:literal: $value:expr;)*) => {
        /// Each function's name, and the most ULPs that the docs allow it.
        const BOUNDS: &[(&str, u64)] = &[$(($name, $most)),*];

        #[kokkos::function]
        fn evaluate<T: Real>([$x, $positive, $unit]: [T; 3]) -> [T; BOUNDS.len()] {
            [$($value),*]
        }
    };
}
functions! {
    |x, positive, unit|
    "exp" 4: x.exp(); "exp2" 4: x.exp2(); "exp_m1" 4: x.exp_m1(); "cbrt" 4: positive.cbrt();
    "ln" 4: positive.ln(); "ln_1p" 4: positive.ln_1p(); "log2" 4: positive.log2(); "log10" 4: positive.log10();
    "log" 8: positive.log(x.abs()); "powf" 4: x.abs().powf(unit * T::lit(9.0)); "hypot" 4: x.hypot(positive);
    "sin" 4: x.sin(); "cos" 4: positive.sin_cos().1; "tan" 4: x.tan();
    "asin" 4: unit.asin(); "acos" 4: unit.acos(); "atan" 4: x.atan(); "atan2" 4: x.atan2(unit);
    "sinh" 4: x.sinh(); "cosh" 4: x.cosh(); "tanh" 4: x.tanh();
    "asinh" 4: x.asinh(); "acosh" 4: (positive + T::ONE).acosh(); "atanh" 4: unit.atanh();
    "erf" 4: x.erf(); "erfc" 8: x.erfc(); "gamma" 16: x.gamma();
}

fn check<T: Real>(space: &Subject, bits: fn(T) -> u64) -> kokkos::Result<bool> {
    let spread = |k: usize, by: f64| (k as f64 * by).fract() * 2.0 - 1.0;
    let sample = |k| {
        [
            30.0 * spread(k, 0.819_172_513).powi(3),
            (40.0 * spread(k, 0.671_043_607)).exp2(),
            spread(k, 0.549_700_478),
        ]
    };
    let inputs = Vec::from_iter((1..=SAMPLES).map(|k| sample(k).map(T::lit)));
    let (view, mut results) = (
        view_of(space, "inputs", &inputs),
        View::zeros(space, "results", [SAMPLES])?,
    );
    parallel_for(
        "functions",
        space.range(0..SAMPLES),
        kernel!(|i| results[i] = evaluate(view[i])),
    )?;
    let mut worst = [0; BOUNDS.len()];
    for (&input, results) in inputs.iter().zip(results.to_vec()?) {
        for ((worst, result), expected) in worst.iter_mut().zip(results).zip(evaluate(input)) {
            if !(result.is_nan() && expected.is_nan()) {
                *worst = bits(result).abs_diff(bits(expected)).max(*worst);
            }
        }
    }
    let report = Vec::from_iter(BOUNDS.iter().map(|bound| bound.0).zip(worst));
    println!("{} ULPs: {report:?}", std::any::type_name::<T>());
    Ok(BOUNDS
        .iter()
        .zip(worst)
        .all(|(bound, worst)| worst <= bound.1))
}

fn transcendentals_are_within_the_stated_ulps(space: &Subject) -> Outcome {
    assert!(check::<f32>(space, |x| x.to_bits().into())? & check::<f64>(space, f64::to_bits)?);
    Ok(())
}

fn special_functions_have_known_values(space: &Subject) -> Outcome {
    let half = 0.5f64;
    let values = parallel_reduce(
        "special",
        space.range(0..1),
        Sum,
        kernel!(|_| [half.erf(), half.erfc(), half.gamma()]),
    )?;
    let known = [
        0.520_499_877_813_046_5,
        0.479_500_122_186_953_5,
        std::f64::consts::PI.sqrt(),
    ];
    assert!(
        values
            .iter()
            .zip(known)
            .all(|(value, known)| (value - known).abs() < 1e-15),
        "{values:?}"
    );
    Ok(())
}

fn the_opt_ins_stay_close(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &[1.0 + f32::EPSILON, -1.0 - 2.0 * f32::EPSILON]);
    let exact = parallel_reduce(
        "exact",
        space.range(0..1),
        Sum,
        kernel!(|_| x[0] * x[0] + x[1]),
    )?;
    let fused = parallel_reduce(
        "fused",
        space.range(0..1),
        Sum,
        kernel!(
            #[contract]
            |_| x[0] * x[0] + x[1]
        ),
    )?;
    assert_eq!(
        (exact, fused),
        (
            0.0,
            if space.name() == "Cuda" {
                f32::EPSILON * f32::EPSILON
            } else {
                0.0
            }
        )
    );
    let fast = parallel_reduce(
        "fast",
        space.range(0..1),
        Sum,
        kernel!(
            #[fast_math]
            |_| x[0].exp() / x[1]
        ),
    )?;
    assert!((fast + std::f32::consts::E).abs() < 1e-5, "{fast}");
    Ok(())
}

suite!(
    transcendentals_are_within_the_stated_ulps,
    special_functions_have_known_values,
    the_opt_ins_stay_close
);
