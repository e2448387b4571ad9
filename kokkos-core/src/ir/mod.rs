//! What a back end needs to compile a kernel for a device.
//!
//! The macro writes the kernel's [`syntax`] as a constant, with a numbered slot wherever a type is not
//! evident from the operands. rustc fills the slots (see [`kernel::probe`](crate::kernel::probe)), and
//! a [`Description`] pairs the two. Every other type follows from these by the rules of Rust.

mod bytes;
mod data;
mod description;
pub mod element_field;
pub(crate) mod standard;
pub mod syntax;
mod types;

pub use crate::kernel::ViewInfo;
pub use bytes::{Decoder, Encoder, Layout};
pub use data::{Capture, Data, DeviceType};
pub use description::{
    Callee, CaptureInfo, Constant, Description, Fact, Facts, Function, Reducing, Reduction,
};
pub(crate) use standard::{plain_struct, unit_structs};
pub use types::{Field, Number, Record, Type, Variant};
