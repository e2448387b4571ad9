//! What a back end needs to compile a kernel for a device.
//!
//! The macro writes the kernel's [`syntax`] as a constant, with a numbered slot wherever a type is not
//! evident from the operands. rustc fills the slots (see [`kernel::probe`](crate::kernel::probe)), and
//! a [`Description`] pairs the two. Every other type follows from these by the rules of Rust.

mod data;
mod description;
pub mod syntax;
mod types;

pub use data::{Data, Decoder, Encoder};
pub use description::{Callee, CaptureInfo, Constant, Description, Fact, Facts, Reduction};
pub use types::{DeviceType, Field, Number, Type};
