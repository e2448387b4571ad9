//! The CPU back end of the `kokkos` crate, which re-exports [`Threads`].
//!
//! A `Pool` owns the workers. Each instance has a `TaskQueue`: an in-order queue, served by some of them. A
//! `Task` starts when it reaches the head of its queue and its dependencies have finished, so a worker
//! never waits for other work. Workers claim a task's blocks, so any one of them can finish it.

mod instance;
#[cfg(kokkos_loom)]
mod interleavings;
mod job;
mod laps;
mod needs;
mod partition;
mod plan;
mod pool;
mod rows;
mod runner;
mod simd;
mod slot;
mod space;
mod spin;
mod sync;
mod task;
mod task_queue;
mod topology;
mod worker;

pub use space::Threads;
#[doc(hidden)]
pub use topology::allowed_cpus;
