//! The CUDA back end of the `kokkos` crate, which re-exports [`Cuda`].
//!
//! `kokkos-ir` lowers and optimises a kernel. The rest happens here, in modules of which each uses
//! only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `shape` | Decides how a launch is spread over threads and blocks, and which variant runs |
//! | `argument` | The bytes that a launch passes, and the C++ structs that they are |
//! | `print` | Prints a variant as CUDA C++, around the library in `device_code` |
//! | `prepared` | Takes a kernel through `kokkos-ir` and those three |
//! | `special` | Decides what a kernel is compiled to take for granted about a launch |
//! | `compile` | NVRTC, and its cache on disk |
//! | `runtime` | The driver, memory, streams and launches |
//!
//! Only the last needs a GPU. The driver and NVRTC are loaded at run time.

mod argument;
mod compile;
mod host_launch;
mod interop;
mod offline;
mod prepared;
mod print;
mod route;
mod runtime;
mod shape;
mod space;
mod special;

#[doc(hidden)]
pub use host_launch::HostLaunch;
#[doc(hidden)]
pub use offline::{HostSource, Listing, OfflineCompiler};
#[doc(hidden)]
pub use runtime::{GpuReport, Survey};
pub use space::Cuda;
#[doc(hidden)]
pub use special::Specialising;
