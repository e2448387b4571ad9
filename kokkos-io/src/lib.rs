#![doc = include_str!("../README.md")]

mod claims;
mod dtype;
mod element;
mod failure;
mod file;
mod place;
mod signature;
mod watcher;
mod zarr;

pub use file::{File, FileOptions, Mode, Route};
pub use kokkos::Transfer;
pub use zarr::{ArrayInfo, ArrayOptions, Checkpoint, Limits, Storable, Store};

/// The type of attributes, from serde_json 1.
pub use serde_json::Value;

#[doc(hidden)]
pub use file::cufile_status;
