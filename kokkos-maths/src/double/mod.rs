//! The functions for `f64`.

#[rustfmt::skip]
mod constants;
#[path = "../functions/mod.rs"]
pub(crate) mod functions;
mod large_angles;
#[rustfmt::skip]
mod two_over_pi;

type Float = f64;
type Bits = u64;
