//! The approximate functions have the same bits everywhere. `tests/accuracy` checks their values.

use crate::harness::*;
use kokkos::Complex;
use kokkos::prelude::*;

suite!(
    kernels_have_the_bits_of_a_marked_function_on_the_host,
    every_way_of_calling_a_function_gives_ours,
    complex_functions_are_close_to_those_of_num_complex,
    careful_complex_division_neither_overflows_nor_underflows,
    minus_zero_is_the_lesser_zero,
    the_opt_ins_stay_close,
);

const SPECIAL: [f64; 8] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    f64::INFINITY,
    -f64::INFINITY,
    f64::NAN,
];

#[kokkos::function]
fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x ^ (x >> 32)
}

/// The bits of `x`, with all NaNs as one.
#[kokkos::function]
fn bits<T: Real>(x: T) -> u64 {
    if x.is_nan() { 1 } else { x.as_f64().to_bits() }
}

/// Every couple of the special values, and then numbers of all sizes and numbers of moderate size.
fn arguments<T: Real>(len: usize, from_bits: fn(u64) -> T) -> Vec<[T; 2]> {
    let draw = |seed: usize| {
        let random = mix(seed as u64);
        let unit = (random as i64) as f64 / (1u64 << 63) as f64;
        match random % 5 {
            0 => from_bits(mix(random)),
            kind => T::lit(unit * [1.0, 4.0, 40.0, 800.0][kind as usize - 1]),
        }
    };
    let couple = |k: usize| match k {
        0..64 => [T::lit(SPECIAL[k / 8]), T::lit(SPECIAL[k % 8])],
        _ => [draw(2 * k), draw(2 * k + 1)],
    };
    (0..len).map(couple).collect()
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[kokkos::function]
fn parts<T: Real>(z: Complex<T>) -> u64 {
    mix(bits(z.re)) ^ bits(z.im)
}

macro_rules! functions {
    (|$x:ident, $y:ident| $($value:expr => $single:literal $double:literal,)*) => {
        const PINNED: &[(&str, [u64; 2])] = &[$((stringify!($value), [$single, $double])),*];

        #[kokkos::function]
        fn evaluate<T: Real>([$x, $y]: [T; 2]) -> [u64; PINNED.len()] {
            [$($value),*]
        }

        /// Each function has a kernel of its own, which an optimised build vectorises.
        fn hashes<T: Real>(space: &Subject, arguments: &[[T; 2]]) -> kokkos::Result<Vec<u64>> {
            let arguments = view_of(space, "arguments", arguments);
            let all = || space.range(0..arguments.len());
            Ok(vec![$(parallel_reduce("hash", all(), Sum, kernel!(|i| {
                #[allow(unused_variables)]
                let [$x, $y] = arguments[i];
                mix($value ^ i as u64) >> 24
            }))?),*])
        }
    };
}
functions! {
    |x, y|
    bits(x.exp()) => 0x1029542bb959b0a8 0x1004b3b929b2d92e,
    bits(x.exp2()) => 0x102844db2436aee0 0xffcb5d9baa63117,
    bits(x.exp_m1()) => 0xffdcdb40a6bb1d3 0xffdccb2df7d519f,
    bits(x.ln()) => 0xffdd1fae45eaa43 0x1001752ca6c439d8,
    bits(x.ln_1p()) => 0xffed389f885c4b4 0x1000919547b21f90,
    bits(x.log2()) => 0xfffd48becaba3f2 0xffec90fefdc928f,
    bits(x.log10()) => 0x100059822bb72dd0 0xffdb3be746156a1,
    bits(x.cbrt()) => 0xfff7eae524041ec 0x100072100323771a,
    bits(x.sin()) => 0xfff590ddde112ec 0x1001c16cdb232519,
    bits(x.cos()) => 0x1001d5e308a69dd5 0xffef4ab04f45a1d,
    bits(x.tan()) => 0x1000626dbc2dbc92 0xfff36be4746ebc1,
    bits(x.asin()) => 0xffe72d9190bb6b1 0xfffa45baa5dccf6,
    bits(x.acos()) => 0xfff0a290c6dd153 0x10001424046618ec,
    bits(x.atan()) => 0x10003fe8f6276fb6 0x10006fa30d2aec6e,
    bits(x.sinh()) => 0x10007a29486e53c4 0xffeeb72395434ac,
    bits(x.cosh()) => 0x1000119d5ff8f9bd 0xffb9f33bf15cf1d,
    bits(x.tanh()) => 0xffd3c5c26227015 0xffdb863c25be09c,
    bits(x.asinh()) => 0xfff52835dc697a0 0x10009d3498bbb541,
    bits(x.acosh()) => 0xfffa8287f52c7a4 0xffe57e0fab7b41a,
    bits(x.atanh()) => 0xffe1e1d039771e8 0xffe8fb68605409a,
    bits(x.erf()) => 0xffd7c4bb8589021 0xffd291b56066f1f,
    bits(x.erfc()) => 0xfc43ed5df904fda 0xfdf9685fadc4665,
    bits(x.gamma()) => 0x10158201cccce6bb 0x1013fde9c23fe40e,
    bits(x.log(y)) => 0xffdc1c1c72f40c0 0xffed25cd675ac12,
    bits(x.powf(y)) => 0xfee809b0556d548 0xff858d582c8420b,
    bits(x.hypot(y)) => 0xffce00df7f35bd6 0x1002d0c62ee54faf,
    bits(x.atan2(y)) => 0x1001af2f7c659934 0xffec375e8d14206,
    parts(Complex::new(x, y).exp()) => 0x100c8c37bd0e4b58 0xfff61e469bf8b31,
    parts(Complex::new(x, y).sqrt()) => 0xfff5b6434150f8d 0xfff62b2f316befb,
}

/// A change of any hash changes users' results, so it needs a reason.
fn the_hashes_are_the_pinned_ones(space: &Subject) -> Outcome {
    const LEN: usize = 1 << 21;
    let singles = hashes(space, &arguments(LEN, single))?;
    let doubles = hashes(space, &arguments(LEN, f64::from_bits))?;
    let mut changed = String::new();
    for (k, (function, pinned)) in PINNED.iter().enumerate() {
        if *pinned != [singles[k], doubles[k]] {
            changed += &format!("    {function} => {:#x} {:#x},\n", singles[k], doubles[k]);
        }
    }
    assert!(changed.is_empty(), "they are now:\n{changed}");
    Ok(())
}

#[test]
fn the_hashes_are_the_pinned_ones_on_the_cpu() {
    // This space heeds `KOKKOS_NUM_THREADS`, which CI varies.
    let subject = Subject::new(Threads::new().unwrap().into());
    the_hashes_are_the_pinned_ones(&subject).unwrap();
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA GPU"]
fn the_hashes_are_the_pinned_ones_on_cuda() {
    on_cuda(the_hashes_are_the_pinned_ones);
}

fn kernels_have_the_bits_of_a_marked_function_on_the_host(space: &Subject) -> Outcome {
    fn check<T: Real>(space: &Subject, arguments: &[[T; 2]]) -> Outcome {
        let view = view_of(space, "arguments", arguments);
        let mut results = View::zeros(space, "results", [view.len()])?;
        let body = kernel!(|i| results[i] = evaluate(view[i]));
        parallel_for("functions", space.range(0..view.len()), body)?;
        for (&both, results) in arguments.iter().zip(results.to_vec()?) {
            assert_eq!(results, evaluate(both), "{both:?}");
        }
        Ok(())
    }
    check(space, &arguments(200, single))?;
    check(space, &arguments(200, f64::from_bits))
}

fn every_way_of_calling_a_function_gives_ours(space: &Subject) -> Outcome {
    // std's `log` divides two rounded logarithms, and gives 2.9999999999999996 here.
    let x = view_of(space, "x", &[1000.0f64, 10.0]);
    let ways = kernel!(|_| {
        let behind_reference = &x[0];
        [
            x[0].log(x[1]),
            f64::log(x[0], x[1]),
            <f64>::log(x[0], x[1]),
            behind_reference.log(x[1]),
            [x[1]].into_iter().fold(x[0], f64::log),
        ]
    });
    assert_eq!(
        parallel_reduce("ways", space.range(0..1), Sum, ways)?,
        [3.0; 5]
    );
    let of_std = host_kernel!(|_| x[0].log(x[1]));
    if space.name() == "Threads" {
        let result = parallel_reduce("std", space.range(0..1), Sum, of_std)?;
        assert_eq!(result, 1000f64.log(10.0));
    }
    Ok(())
}

fn complex_functions_are_close_to_those_of_num_complex(space: &Subject) -> Outcome {
    macro_rules! all_of {
        ($(#[$marked:meta])? fn $name:ident) => {
            $(#[$marked])?
            fn $name([x, y]: [f64; 2]) -> [Complex<f64>; 9] {
                let z = Complex::new(x, y);
                let (radius, angle) = z.to_polar();
                let (sine, cosine) = x.sin_cos();
                [
                    z.exp(), z.ln(), z.sqrt(), z.sin(), z.cos(), Complex::cis(x), Complex::from_polar(x, y),
                    Complex::new(radius + z.norm(), angle + z.arg()), Complex::new(sine, cosine),
                ]
            }
        };
    }
    all_of!(#[kokkos::function] fn ours);
    all_of!(fn theirs);

    let mut arguments = arguments(300, |bits| (bits % 7) as f64 - 3.0);
    // num-complex has no special case where one factor overflows, and neither have we.
    arguments.retain(|both| !both.iter().any(|x| (700.0..1e3).contains(&x.abs())));
    let view = view_of(space, "arguments", &arguments);
    let mut results = View::zeros(space, "results", [view.len()])?;
    parallel_for(
        "complex",
        space.range(0..view.len()),
        kernel!(|i| results[i] = ours(view[i])),
    )?;
    for (&both, results) in arguments.iter().zip(results.to_vec()?) {
        for (ours, theirs) in results.into_iter().zip(theirs(both)) {
            let is_close = theirs.is_finite() && (ours - theirs).norm() < 1e-15 * theirs.norm();
            assert!(
                is_close || parts(ours) == parts(theirs),
                "{both:?}: {ours} for {theirs}"
            );
        }
    }
    Ok(())
}

fn careful_complex_division_neither_overflows_nor_underflows(space: &Subject) -> Outcome {
    for x in [1e300, 1.0, 1e-300] {
        let divide = kernel!(|_| {
            let divisor = Complex::new(x, 3.0 * x);
            [Complex::new(x, 0.0).fdiv(divisor), divisor.finv() * x]
        });
        let quotients: [Complex<f64>; 2] =
            parallel_reduce("divide", space.range(0..1), Sum, divide)?;
        for quotient in quotients {
            assert!(
                (quotient - Complex::new(0.1, -0.3)).norm() < 2e-16,
                "{x}: {quotient}"
            );
        }
    }
    Ok(())
}

fn minus_zero_is_the_lesser_zero(space: &Subject) -> Outcome {
    fn check<T: Real>(space: &Subject) -> Outcome {
        let cases = [
            ([0.0, -0.0], [-0.0, 0.0]),
            ([-0.0, 0.0], [-0.0, 0.0]),
            ([-0.0, -0.0], [-0.0, -0.0]),
            ([0.0, 0.0], [0.0, 0.0]),
            ([f64::NAN, -0.0], [-0.0, -0.0]),
            ([0.0, -f64::NAN], [0.0, 0.0]),
            ([-0.0, 2.0], [-0.0, 2.0]),
        ]
        .repeat(20);
        let x = view_of(
            space,
            "x",
            &Vec::from_iter(cases.iter().map(|case| case.0.map(T::lit))),
        );
        let mut results = View::zeros(space, "results", [x.len()])?;
        let body = kernel!(|i| results[i] = [x[i][0].min(x[i][1]), T::max(x[i][0], x[i][1])]);
        parallel_for("extremes", space.range(0..x.len()), body)?;
        for ((both, expected), results) in cases.into_iter().zip(results.to_vec()?) {
            assert_eq!(results.map(bits), expected.map(bits), "{both:?}");
        }
        Ok(())
    }
    check::<f32>(space)?;
    check::<f64>(space)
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

    // Fusing would spoil the exact sums and products inside the functions.
    let arguments = arguments(200, f64::from_bits);
    let view = view_of(space, "arguments", &arguments);
    let mut results = View::zeros(space, "results", [view.len()])?;
    let body = kernel!(
        #[contract]
        |i| results[i] = evaluate(view[i])
    );
    parallel_for("contracted", space.range(0..view.len()), body)?;
    let expected = Vec::from_iter(arguments.into_iter().map(evaluate));
    assert_eq!(results.to_vec()?, expected);
    Ok(())
}
