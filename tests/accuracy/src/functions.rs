//! Each function, with its bound and its references.

use crate::format::Format;
use kokkos_maths::Approximate;
use rug::Float;
use rug::ops::Pow;

pub(crate) struct Function {
    pub(crate) name: &'static str,
    pub(crate) arity: usize,
    /// Its error is below so many units in the last place.
    pub(crate) bound: f64,
    single: fn(f32, f32) -> f32,
    double: fn(f64, f64) -> f64,
    mpfr: fn(Float, Float) -> Float,
    /// That of std, or else of the libm crate.
    pub(crate) library: fn(f64, f64) -> f64,
}

impl Function {
    pub(crate) fn ours(&self, format: Format, [x, y]: [f64; 2]) -> f64 {
        match format {
            Format::F32 => (self.single)(x as f32, y as f32).into(),
            Format::F64 => (self.double)(x, y),
        }
    }

    pub(crate) fn exact(&self, [x, y]: [f64; 2]) -> Float {
        (self.mpfr)(Float::with_val(96, x), Float::with_val(96, y))
    }
}

macro_rules! unary {
    ($name:ident, $bound:literal) => {
        unary!($name, $bound, f64::$name)
    };
    ($name:ident, $bound:literal, $library:expr) => {
        pastey::paste!(Function {
            name: stringify!($name),
            arity: 1,
            bound: $bound,
            single: |x, _| x.[<kokkos_ $name>](),
            double: |x, _| x.[<kokkos_ $name>](),
            mpfr: |x, _| x.$name(),
            library: |x, _| $library(x),
        })
    };
}

macro_rules! binary {
    ($name:ident, $bound:literal, $mpfr:expr) => {
        pastey::paste!(Function {
            name: stringify!($name),
            arity: 2,
            bound: $bound,
            single: f32::[<kokkos_ $name>],
            double: f64::[<kokkos_ $name>],
            mpfr: $mpfr,
            library: f64::$name,
        })
    };
}

pub(crate) const FUNCTIONS: &[Function] = &[
    unary!(exp, 1.0),
    unary!(exp2, 1.0),
    unary!(exp_m1, 2.0),
    unary!(ln, 1.0),
    unary!(ln_1p, 1.0),
    unary!(log2, 1.0),
    unary!(log10, 1.0),
    binary!(log, 1.0, |x, base| x.ln() / base.ln()),
    binary!(powf, 1.0, |x, y| x.pow(y)),
    unary!(cbrt, 1.0),
    binary!(hypot, 1.0, |x, y| x.hypot(&y)),
    unary!(sin, 1.0),
    unary!(cos, 1.0),
    unary!(tan, 3.0),
    unary!(asin, 1.0),
    unary!(acos, 1.0),
    unary!(atan, 2.0),
    binary!(atan2, 2.0, |y, x| y.atan2(&x)),
    unary!(sinh, 3.0),
    unary!(cosh, 2.0),
    unary!(tanh, 3.0),
    unary!(asinh, 2.0, libm::asinh),
    unary!(acosh, 2.0, acosh),
    unary!(atanh, 2.0, libm::atanh),
    unary!(erf, 1.0, libm::erf),
    unary!(erfc, 4.0, libm::erfc),
    unary!(gamma, 2.0, libm::tgamma),
];

/// std's loses digits near 1, and libm's gives numbers for some arguments below that.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { x.acosh() } else { libm::acosh(x) }
}
