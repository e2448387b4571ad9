//! Views, policies, reducers, ordering and the kernel IR of the `kokkos` crate.
//!
//! Depend on `kokkos`, which re-exports what programs need. This crate knows no back end.

mod copy;
mod error;
mod event;
mod leaves;
mod memory;
mod number;
mod order;
mod partition;
mod pattern;
mod policy;
mod reducer;
mod sort;
mod space;
mod view;

#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod device_data;
#[doc(hidden)]
pub mod env;
#[doc(hidden)]
pub mod fault;
#[doc(hidden)]
pub mod float_mode;
#[doc(hidden)]
pub mod fork;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod observe;
#[doc(hidden)]
pub mod stack;

pub use copy::{copy_within, deep_copy, fill};
pub use device_data::Capture;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use kernel::{Body as KernelBody, DeviceFn};
pub use kernel::{Kernel, TeamKernel};
pub use num_complex::Complex;
pub use number::{Element, Real, Scalar};
pub use observe::{Region, region};
pub use order::Transfer;
pub use partition::{Parts, partition_space};
pub use pattern::{
    parallel_for, parallel_reduce, parallel_reduce_into, parallel_scan, parallel_scan_into,
};
pub use policy::{League, MdRangePolicy, Policy, RangePolicy, TeamPolicy};
pub use reducer::{All, Any, BitAnd, BitOr, BitXor, Loc, Max, MaxLoc, Min, MinLoc, Prod, Sum};
pub use reducer::{Position, Reducer, ResultViews, Scan};
pub use sort::{sort, sort_by_key};
pub use space::ExecutionSpace;
pub use view::create_mirror;
pub use view::{BorrowedView, BorrowedViewMut, Loan, RawView};
pub use view::{
    Chunks, ChunksMut, SliceArg, Span, SpanMut, SubView, SubViewMut, View, ViewIndex, ViewRef,
};
pub use view::{HostView, Layout, SharedSpan};
