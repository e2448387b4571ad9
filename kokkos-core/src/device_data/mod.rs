//! Values as a device holds them: their types, and their bytes in the device's layout.

mod bytes;
mod data;
pub mod element_field;
pub(crate) mod standard;

pub use crate::kernel::ViewInfo;
pub use crate::reducer::describe_reducer;
pub(crate) use bytes::constant_of;
pub use bytes::{Decoder, Encoder};
pub use data::{Capture, Data, DeviceType};
pub(crate) use standard::{plain_struct, unit_structs};
