//! Values as a device holds them: their types, and their bytes in the device's layout.

mod bytes;
mod data;
mod outcomes;
mod ranges;
pub(crate) mod standard;
mod view_info;

pub(crate) use bytes::constant_of;
pub use bytes::{Decoder, Encoder};
pub use data::{Capture, Data, DeviceType};
pub(crate) use standard::{plain_struct, unit_structs};
pub use view_info::ViewInfo;
