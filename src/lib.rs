#![doc = include_str!("../README.md")]

// The macros name this crate as its users do.
extern crate self as kokkos;

mod algorithms;
mod cuda_check;
mod macros;
mod random;
mod ranks;
mod small;
mod space;
mod standard;
mod tools;

pub use kokkos_core::{All, Any, BitAnd, BitOr, BitXor, Loc, Max, MaxLoc, Min, MinLoc, Prod, Sum};
pub use kokkos_core::{Batch, Event, ExecutionSpace, Parts, Transfer, partition_space};
pub use kokkos_core::{BorrowedView, BorrowedViewMut, Loan, RawView, Region, region};
pub use kokkos_core::{Capture, Complex, DeviceFn, KernelBody};
pub use kokkos_core::{
    Chunks, ChunksMut, SliceArg, Span, SpanMut, SubView, SubViewMut, View, ViewIndex, ViewRef,
};
pub use kokkos_core::{Element, Error, ErrorKind, Real, Result, Scalar};
pub use kokkos_core::{HostView, Integer, Layout, Rows, RowsMut, ScatterSpan, SharedSpan};
pub use kokkos_core::{Kernel, Position, Reducer, ResultViews, Scan, TeamKernel};
pub use kokkos_core::{League, MdRangePolicy, Policy, RangePolicy, TeamPolicy};
pub use kokkos_core::{copy_within, parallel_scan, parallel_scan_into, sort, sort_by_key};
pub use kokkos_core::{
    create_mirror, deep_copy, fill, parallel_for, parallel_reduce, parallel_reduce_into,
};
#[cfg(feature = "cuda")]
pub use kokkos_cuda::Cuda;
pub use kokkos_threads::Threads;

#[doc = include_str!("docs/capture.md")]
pub use kokkos_macros::Capture;
#[doc = include_str!("docs/element.md")]
pub use kokkos_macros::Element;
#[doc = include_str!("docs/function.md")]
pub use kokkos_macros::function;

pub use algorithms::{copy_if, parallel_scan_in_place, parallel_scan_in_place_into};
pub use random::Random;
pub use small::{Matrix, Vector};
pub use space::Space;
pub use tools::{ByRows, HashMap, HashSet, MapInserter, Offsets, ScatterSum, SetInserter};
pub use tools::{gather, group_by_key, reduce_by_key, retain, sort_permutation, unique};

/// What most programs need: `use kokkos::prelude::*;`.
pub mod prelude {
    pub use crate::ByRows as _;
    #[cfg(feature = "cuda")]
    pub use crate::Cuda;
    pub use crate::{All, Any, BitAnd, BitOr, BitXor, Loc, Max, MaxLoc, Min, MinLoc, Prod, Sum};
    pub use crate::{
        Capture, Complex, DeviceFn, Kernel, KernelBody, Reducer, device_fn, host_kernel,
    };
    pub use crate::{Element, Real, Scalar, Span, SpanMut, View, ViewRef};
    pub use crate::{ExecutionSpace, RangePolicy, Space, Threads, kernel, partition_space};
    pub use crate::{
        Layout, Random, Scan, SharedSpan, copy_if, copy_within, sort, sort_by_key, team_kernel,
    };
    pub use crate::{
        create_mirror, deep_copy, fill, parallel_for, parallel_reduce, parallel_reduce_into,
    };
    pub use crate::{
        parallel_scan, parallel_scan_in_place, parallel_scan_in_place_into, parallel_scan_into,
    };
}

#[doc(hidden)]
pub mod __private;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/patterns.md")]
#[doc = include_str!("../docs/tools.md")]
#[doc = include_str!("../docs/fast-kernels.md")]
#[doc = include_str!("../docs/batches.md")]
#[doc = include_str!("../docs/from-kokkos.md")]
#[cfg_attr(feature = "ndarray", doc = include_str!("../docs/from-rayon.md"))]
struct DocsCompile;
