//! The functions for `f32`.

#[rustfmt::skip]
mod constants;
#[path = "../functions/mod.rs"]
pub(crate) mod functions;
mod large_angles;
#[rustfmt::skip]
mod two_over_pi;

type Float = f32;
type Bits = u32;
