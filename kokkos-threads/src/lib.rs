//! The CPU back end of the `kokkos` crate, which re-exports [`Threads`].
//!
//! # The life of a launch
//!
//! 1. `space` wraps the kernel in a *job*, which knows how to run any range of its indices. It also
//!    makes a *plan*, which cuts the indices into *blocks* and groups those into one *share* for
//!    each thread that is worth using.
//! 2. `instance` submits both to its `task_queue`. With their ticket, they are now a *task*.
//! 3. The task starts when it has the queue's *turn* and the work that it follows on other queues
//!    has finished. Until then it only sits in a list, so no worker ever waits for other work.
//! 4. The queue *invites* one `worker` for each share. Each thread claims the blocks of its own
//!    share, and then those that are left in the others, so any one thread can finish the task.
//! 5. The thread that completes the last block finishes the ticket and passes the turn on.
//!
//! If the queue is idle, the launching thread takes the place of one worker. If the plan also has
//! only one block, that thread runs it at once, and no task is allocated.
//!
//! In a `batch`, several tasks may first be gathered into a group, which then is one task.
//!
//! Each of those modules states its protocol before its code.

mod batch;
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
pub use space::requested_threads;
#[doc(hidden)]
pub use topology::{allowed_cpus, reachable_cpu_count};
