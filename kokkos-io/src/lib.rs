#![doc = include_str!("../README.md")]

mod access;
mod claims;
mod dtype;
mod element;
mod failure;
mod file;
mod npy;
mod place;
mod replace;
mod signature;
mod size;
mod vtk;
mod watcher;
mod zarr;

pub use file::{File, FileOptions, Mode, Route};
pub use kokkos::Transfer;
pub use npy::{load_npy, save_npy};
pub use vtk::{VtkImage, VtkPoints};
pub use zarr::{ArrayInfo, ArrayOptions, Checkpoint, Limits, Storable, Store};

/// The type of attributes, from serde_json 1.
pub use serde_json::Value;

#[doc(hidden)]
pub use file::cufile_status;
#[doc(hidden)]
pub use npy::npy_info;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
struct TutorialCompiles;
