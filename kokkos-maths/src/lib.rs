//! `exp`, `sin` and their kin for the `kokkos` crate, with the same bits on every machine.
//!
//! This crate is plumbing, and promises nothing by itself.
//!
//! The functions use only operations that IEEE 754 defines exactly, and `mul_add` is among those.
//! They have no table and no loop of unknown length, and their branches only choose among values, so a
//! loop that calls them can be vectorised.
//!
//! | Part | Job |
//! |---|---|
//! | `functions/` | The algorithms, written once for a type `Float` |
//! | `single/`, `double/` | They make that `f32` and `f64`. `constants.py` derives their constants |
//! | `fixed.rs` | The exact sums of a `ScatterSum` |
//! | `stage.rs` | It gives the algorithms fused multiply-add, wherever they are inlined |
//! | `build/cuda.rs` | It writes the algorithms as CUDA C++, so they keep to the Rust that it knows |
//! | `build/optimised_copy.rs` | It compiles them with optimisation for a debug build |
#![allow(
    clippy::duplicate_mod,
    reason = "the algorithms are compiled for two types"
)]

#[macro_use]
mod list;
#[macro_use]
mod stage;
#[cfg(kokkos_has_optimised_copy)]
#[macro_use]
mod symbol;

mod complex;
mod complex_methods;
mod double;
mod fixed;
mod methods;
mod single;

use complex_methods::Part;

pub use complex_methods::ApproximateComplex;
pub use fixed::{FixedSum, Scale};
pub use methods::Approximate;
#[cfg(target_arch = "x86_64")]
pub use stage::has_fma;

/// The functions of real numbers as CUDA C++, in the namespace `rust::real`.
#[cfg(feature = "cuda")]
pub const REAL_CUDA: &str = include_str!(concat!(env!("OUT_DIR"), "/real.cu"));

/// The functions of complex numbers as CUDA C++, in the namespace `rust::complex`.
#[cfg(feature = "cuda")]
pub const COMPLEX_CUDA: &str = include_str!(concat!(env!("OUT_DIR"), "/complex.cu"));
