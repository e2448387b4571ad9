//! The kernel compiler of the `kokkos` crate. It knows no runtime and no back end.
//!
//! | Step | From | To | Module |
//! |---|---|---|---|
//! | The macro and rustc | The user's Rust | A [`Description`]: its [`syntax`], and its types | |
//! | [`lower`] | That | A [`Program`] | `lower`, with the table of [`intrinsics`] |
//! | [`transform::PASSES`] | A program | A faster one | [`transform`], asking [`analyse`] |
//! | [`special`] | That, and what is known of its launches | One for only those | [`special`] |
//! | A back end | That | Its own code | |
//!
//! [`compile`] lowers a kernel and runs the passes. A program prints as text, and with the feature
//! `interpreter` it can be run with no device, which is how tests compare it with rustc's code.
//!
//! Nothing here is covered by the compatibility promise. Depend on `kokkos` instead.
#![forbid(unsafe_code)]

pub mod analyse;
mod description;
mod display;
#[cfg(feature = "interpreter")]
pub mod interpret;
pub mod intrinsics;
mod layout;
mod lower;
pub mod program;
pub mod special;
mod standard;
pub mod syntax;
pub mod transform;
mod types;
mod validate;

pub use description::{BuiltinReducer, Callee, CaptureInfo, Constant, Description};
pub use description::{Fact, Facts, FunctionDescription, Reducing, Reduction};
pub use layout::DeviceLayout;
pub use lower::lower;
pub use types::{Field, Number, Record, Type, Variant};
pub use validate::validate;

use program::{Program, SiteId};
use std::fmt;
use transform::Pass;

/// Why a kernel cannot be compiled for a device, in words for its author.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Lowers `kernel`, with the reducer of its launch if there is one, and runs `passes` on it.
///
/// A back end gives the checks that its launch's [`Derivation`](analyse::Derivation) has `proven`,
/// and [`transform::PASSES`].
pub fn compile(
    kernel: &Description,
    reducing: Option<&Reducing>,
    proven: &[SiteId],
    passes: &[Pass],
) -> Result<Program, Refusal> {
    let mut program = lower(kernel, reducing)?;
    program.proven_in_fast_box = proven.to_vec();
    validate_after("lowering", &program)?;
    for pass in passes {
        (pass.run)(&mut program);
    }
    // Tests give each prefix of the passes, so the last of them is the one to blame.
    if let Some(last) = passes.last() {
        validate_after(last.name, &program)?;
    }
    Ok(program)
}

fn validate_after(step: &str, program: &Program) -> Result<(), Refusal> {
    validate(program).map_err(|complaint| {
        Refusal(format!(
            "its compiled form is ill formed after `{step}`: {complaint}; this is a fault of \
             kokkos, so please report it"
        ))
    })
}

/// The fault of `&x[a..b]` on a view with gaps, which the CPU words alike.
pub const STRIDED_SLICE: &str = "a slice needs elements that lie side by side, but this view is \
    strided; index it, or take `slice(a..b)` of it";
