//! Seeded random kernels, which `build.rs` writes.
//!
//! `numbers` tests arithmetic and control flow, and the test target in `views/` tests subscripts and launches.
//! This library holds what both need.

mod executable;
#[cfg(test)]
mod numbers;
mod panics;

pub use executable::{Executable, INTRINSICS};
pub use panics::{Panic, catch, install_panic_hook};
