//! What our own macros, crates and tests need beyond the public interface, with one module for
//! each of them. All of it may change in any release.

/// What the output of the macros names.
pub mod macros {
    pub use crate::cuda_check::CUDA_CHECK;
    pub use crate::standard::{for_cpu, shadows};
    pub use kokkos_core::kernel::{
        Candidate, Captures, Folded, ForRanges, ForTeams, Gathering, Kernel, StandIn,
    };
    pub use kokkos_core::kernel::{
        counting, for_device, for_host, inlined, lending, lockstep, methods, remainder, splitting,
        team, unshadowed,
    };
    pub use kokkos_core::{Element, FieldSum, Hoisted, Position, Reducer, Sum, probe};
    pub use kokkos_ir::syntax;
    pub use kokkos_macros::{device_fn, host_kernel, kernel, resume, team_kernel};

    /// Descriptions of types and functions, and the traits that supply them.
    pub mod ir {
        pub use kokkos_core::device_data::{Capture, Data, Decoder, DeviceType, Encoder, ViewInfo};
        pub use kokkos_core::element_field;
        pub use kokkos_ir::{Callee, DeviceLayout, Field, FunctionDescription, Reduction, Type};
    }
}

/// What a test needs to play a back end, to hold work back, or to compile kernels without a GPU.
///
/// Real back ends depend on `kokkos-core` and use its `backend` module.
pub mod backend {
    pub use kokkos_core::backend::may_print;
    pub use kokkos_core::backend::{
        Backend, BatchCounts, Combining, Internal, Launch, Queue, ResultAddress, Sink, Ticket,
        describe_reducer,
    };
    pub use kokkos_core::kernel::{AnyBody, Body};
    #[cfg(feature = "cuda")]
    pub use kokkos_cuda::{HostLaunch, HostSource, Listing, OfflineCompiler, Specialising};
    pub use kokkos_ir::Reducing;
    pub use kokkos_ir::analyse::Executor;
}

/// What the companions of this crate use: `kokkos-io`, `kokkos-mpi` and the `kokkos` command.
pub mod companion {
    pub use crate::ranks::{Meeting, Ranks};
    pub use kokkos_core::backend::{
        Buffer, Elements, HostMemory, HostTask, InnerAxis, Internal, Location, Memory,
    };
    pub use kokkos_core::backend::{Placement, Queue, Subtrees, Ticket};
    pub use kokkos_core::{env, float_mode, fork, observe};
    #[cfg(feature = "cuda")]
    pub use kokkos_cuda::{GpuReport, Survey};
    pub use kokkos_ir::{Field as RecordField, Number, Type};
    pub use kokkos_threads::{allowed_cpus, reachable_cpu_count, requested_threads};
}
