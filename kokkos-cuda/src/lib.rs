//! The CUDA back end of the `kokkos` crate, which re-exports [`Cuda`].
//!
//! A kernel's description is printed as C++ (`codegen`), compiled by NVRTC at first use (`compile`), and
//! launched on a stream (`runtime`). The driver and NVRTC are loaded at run time.

mod codegen;
mod compile;
mod host_launch;
mod interop;
mod offline;
mod route;
mod runtime;
mod shape;
mod space;

#[doc(hidden)]
pub use host_launch::HostLaunch;
#[doc(hidden)]
pub use offline::{HostSource, OfflineCompiler};
#[doc(hidden)]
pub use runtime::{GpuReport, Survey};
pub use space::Cuda;
