//! Measures the approximate functions against MPFR, and holds them to the bounds in docs/kernels.md.
//!
//! The conformance suite shows that every back end has the same bits, so this needs no kernel.
//! `--nocapture` prints the errors, and `ACCURACY_SAMPLES` says how many arguments of each kind to try.
#![cfg(test)]

mod arguments;
mod format;
mod functions;

use format::Format;
use functions::{FUNCTIONS, Function};
use rayon::prelude::*;

/// The greatest error so far, in units in the last place, and its arguments.
#[derive(Clone, Copy, Default)]
struct Worst {
    error: f64,
    arguments: [f64; 2],
}

impl Worst {
    fn or(self, other: Self) -> Self {
        if other.error > self.error {
            other
        } else {
            self
        }
    }

    fn at(function: &Function, format: Format, arguments: [f64; 2]) -> Self {
        let error = format.error(function.ours(format, arguments), &function.exact(arguments));
        Self { error, arguments }
    }

    /// Prints it, and tells whether it is within the function's bound.
    fn report(self, function: &Function, format: Format) -> bool {
        let Self { error, arguments } = self;
        println!(
            "{} {format:?}: {error:.3} ULP at {arguments:?}",
            function.name
        );
        error < function.bound
    }
}

#[test]
fn sampled_errors_are_within_the_bounds() {
    let samples = std::env::var("ACCURACY_SAMPLES").map_or(3000, |text| text.parse().unwrap());
    let mut beyond = Vec::new();
    for function in FUNCTIONS {
        for format in [Format::F32, Format::F64] {
            let worst = arguments::sampled(function, format, samples)
                .into_par_iter()
                .map(|arguments| Worst::at(function, format, arguments))
                .reduce(Worst::default, Worst::or);
            if !worst.report(function, format) {
                beyond.push((function.name, format));
            }
        }
    }
    assert_eq!(beyond, []);
}

#[test]
fn results_that_a_float_can_hold_are_exact() {
    let mut count = 0;
    for function in FUNCTIONS {
        for format in [Format::F32, Format::F64] {
            for arguments in arguments::round_numbers(function, format) {
                let exact = function.exact(arguments);
                if exact == format.round(exact.to_f64()) {
                    let ours = function.ours(format, arguments);
                    assert_eq!(
                        ours,
                        exact.to_f64(),
                        "{} {format:?} {arguments:?}",
                        function.name
                    );
                    count += 1;
                }
            }
        }
    }
    assert!(count > 50_000, "{count}");
}

#[test]
fn zeros_infinities_and_nans_are_those_of_std() {
    let is_special = |x: f64| x == 0.0 || !x.is_finite();
    for function in FUNCTIONS {
        for format in [Format::F32, Format::F64] {
            for arguments @ [x, y] in arguments::special(format) {
                let ours = function.ours(format, arguments);
                let theirs = format.round((function.library)(x, y));
                if is_special(ours) || is_special(theirs) {
                    let place = format!("{} {format:?} {arguments:?}", function.name);
                    assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "{place}");
                }
            }
        }
    }
}

#[test]
fn the_measure_notices_wrong_results() {
    let third = rug::Float::with_val(200, 3).recip();
    let nearest = 1.0f32 / 3.0;
    let error = |result: f32| Format::F32.error(result.into(), &third);
    assert!((error(nearest) - 1.0 / 3.0).abs() < 1e-9);
    assert!((error(nearest.next_up()) - 4.0 / 3.0).abs() < 1e-9);
    assert!(error(f32::NAN) > 1e6 && error(f32::INFINITY) > 1e6);
}

/// MPFR would take days for this. So the `f64` functions of other libraries, which are some hundred
/// million times closer than matters here, pick out each argument that may be the worst so far, and
/// MPFR measures those.
#[test]
#[ignore = "takes half an hour of CPU time in a release build"]
fn every_f32_is_within_the_bounds() {
    let mut beyond = Vec::new();
    for function in FUNCTIONS.iter().filter(|function| function.arity == 1) {
        let worst_with_upper_bits = |upper: u32| {
            let mut worst = Worst::default();
            for lower in 0..1 << 24 {
                let arguments = [f32::from_bits(upper << 24 | lower).into(), 0.0];
                let ours = function.ours(Format::F32, arguments);
                let close = (function.library)(arguments[0], 0.0);
                if Format::F32.error_from_f64(ours, close) > worst.error + 1e-4 {
                    worst = worst.or(Worst::at(function, Format::F32, arguments));
                }
            }
            worst
        };
        let each = (0..256).into_par_iter().map(worst_with_upper_bits);
        if !each
            .reduce(Worst::default, Worst::or)
            .report(function, Format::F32)
        {
            beyond.push(function.name);
        }
    }
    assert_eq!(beyond, [""; 0]);
}
