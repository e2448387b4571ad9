//! Kernels, and their arguments.

pub(crate) mod argument;
pub(crate) mod kernels;
pub(crate) mod sort;
pub(crate) mod utilities;
