//! The kernel compiler of the `kokkos` crate. It knows no runtime and no back end.
//!
//! Nothing here is covered by the compatibility promise. Depend on `kokkos` instead.
#![forbid(unsafe_code)]

mod description;
mod layout;
pub mod syntax;
mod types;

pub use description::{BuiltinReducer, Callee, CaptureInfo, Constant, Description};
pub use description::{Fact, Facts, FunctionDescription, Reducing, Reduction};
pub use layout::DeviceLayout;
pub use types::{Field, Number, Record, Type, Variant};
