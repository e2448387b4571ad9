//! Views, policies, reducers, ordering and launches of the `kokkos` crate.
//!
//! Depend on `kokkos`, which re-exports what programs need. This crate knows no back end.
//!
//! # Layers
//!
//! Each folder is a layer, and uses only the layers that come before it in this table.
//!
//! | Folder | What it holds |
//! |---|---|
//! | `base` | Errors, faults, and the state of the process and of its threads |
//! | `runtime` | Memory, queues, the ordering of work, and its observers |
//! | `value` | How values are described and encoded; the probe; numbers; reducers |
//! | `view` | Views, subviews and spans |
//! | `kernel` | Captures and bodies: what `kernel!` expands to |
//! | `launch` | Execution spaces, policies, and every call that queues work on an instance |
//!
//! A type's methods may live in a later layer than the type. For example, `View::zeros` queues a
//! fill, so it is in `launch`. This file and `backend.rs` only re-export names for other crates,
//! and the layers do not import from them. The workspace's `tests/layers.rs` checks these rules.

mod base;
#[doc(hidden)]
pub mod kernel;
mod launch;
mod runtime;
mod value;
mod view;

#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub use base::{env, fault, float_mode, fork, stack};
#[doc(hidden)]
pub use launch::sort::sort_by_low_bytes;
#[doc(hidden)]
pub use runtime::observe;
#[doc(hidden)]
pub use value::number::{FieldSum, Powi, element_field, zeroed};
#[doc(hidden)]
pub use value::{device_data, probe};
#[doc(hidden)]
pub use view::{Hoisted, OwnRows, OwnSpan, UpdatedView};

pub use base::{Error, ErrorKind, Result};
pub use kernel::{Body as KernelBody, DeviceFn, Kernel, TeamKernel};
pub use launch::copy::{copy_within, deep_copy, fill};
pub use launch::event::Event;
pub use launch::parallel::{
    parallel_for, parallel_reduce, parallel_reduce_into, parallel_scan, parallel_scan_into,
};
pub use launch::partition::{Parts, partition_space};
pub use launch::policy::{League, MdRangePolicy, Policy, RangePolicy, TeamPolicy};
pub use launch::result_views::ResultViews;
pub use launch::sort::{sort, sort_by_key};
pub use launch::space::ExecutionSpace;
pub use num_complex::Complex;
pub use runtime::batch::Batch;
pub use runtime::memory::Layout;
pub use runtime::observe::{Region, region};
pub use runtime::order::Transfer;
pub use value::device_data::Capture;
pub use value::number::{Element, Real, Scalar};
pub use value::reducer::{
    All, Any, BitAnd, BitOr, BitXor, Loc, Max, MaxLoc, Min, MinLoc, Prod, Sum,
};
pub use value::reducer::{Position, Reducer, Scan};
pub use view::{
    BorrowedView, BorrowedViewMut, Chunks, ChunksMut, HostView, Integer, Loan, RawView, Rows,
    RowsMut, ScatterSpan, SharedSpan,
};
pub use view::{
    SliceArg, Span, SpanMut, SubView, SubViewMut, View, ViewIndex, ViewRef, create_mirror,
};
