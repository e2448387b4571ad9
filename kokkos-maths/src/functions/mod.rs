//! The algorithms. This folder is compiled twice, for each meaning of `Float`.

mod error_function;
mod exponential;
mod gamma;
mod hyperbolic;
mod inverse_trigonometric;
mod logarithm;
pub(crate) mod pair;
mod polynomial;
mod power;
mod roots;
pub(crate) mod trigonometric;

pub(crate) use error_function::{erf, erfc};
pub(crate) use exponential::{exp, exp_m1, exp2};
pub(crate) use gamma::gamma;
pub(crate) use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub(crate) use inverse_trigonometric::{acos, asin, atan, atan2};
pub(crate) use logarithm::{ln, ln_1p, log, log2, log10};
pub(crate) use power::powf;
pub(crate) use roots::{cbrt, hypot};
pub(crate) use trigonometric::{cos, sin, tan};

use super::{Bits, Float, constants, large_angles};
