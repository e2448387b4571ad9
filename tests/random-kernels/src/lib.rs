//! Seeded random kernels, which `build.rs` writes.
//!
//! `numbers` tests arithmetic and control flow.

mod executable;
#[cfg(test)]
mod numbers;
mod panics;

pub use executable::{Executable, INTRINSICS};
pub use panics::{Panic, catch, install_panic_hook};
