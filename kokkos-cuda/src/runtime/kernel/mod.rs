//! Kernels on a device: loading them, encoding their arguments, and launching the back end's own.

pub(crate) mod argument;
mod kernels;
mod reduce;
mod sort;
mod utilities;

pub(super) use kernels::Kernels;
pub(crate) use reduce::Reduce;
