//! Kernels on a device: loading them, and launching the back end's own.

mod fused;
mod kernels;
mod sort;
mod utilities;

pub(super) use kernels::{Entry, Kernels};
