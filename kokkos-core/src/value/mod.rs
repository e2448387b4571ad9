//! The values that kernels compute with.
//!
//! Each module uses only those before it in this list: [`device_data`] describes and encodes
//! values, [`probe`] learns their types from rustc, [`number`] has the elements of views, and
//! [`reducer`] combines values.

#[doc(hidden)]
pub mod device_data;
pub(crate) mod number;
#[doc(hidden)]
pub mod probe;
pub(crate) mod reducer;
