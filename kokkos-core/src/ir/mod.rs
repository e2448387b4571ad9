//! What a back end needs to compile a kernel for a device.
//!
//! The macro writes the kernel's [`syntax`] as a constant, with a numbered slot wherever a type is not
//! evident from the operands. rustc fills the slots (see [`kernel::probe`](crate::kernel::probe)), and
//! a [`Description`] pairs the two. Every other type follows from these by the rules of Rust.

mod bytes;
mod data;
pub mod element_field;
pub(crate) mod standard;

pub use crate::kernel::ViewInfo;
pub use crate::reducer::describe_reducer;
pub(crate) use bytes::constant_of;
pub use bytes::{Decoder, Encoder};
pub use data::{Capture, Data, DeviceType};
pub use kokkos_ir::{
    BuiltinReducer, Callee, CaptureInfo, Constant, Description, DeviceLayout, Fact, Facts,
    FunctionDescription, Reducing, Reduction, syntax,
};
pub use kokkos_ir::{Field, Number, Record, Type, Variant};
pub(crate) use standard::{plain_struct, unit_structs};
