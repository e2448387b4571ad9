//! How a worker's thread presents itself to the code that it runs.
//!
//! A `host_kernel!` may call anything, and should find an ordinary thread.
//!
//! - Threads and processes inherit the CPUs of the thread that starts them. So a worker lets go of
//!   its own CPU while it runs a host kernel.
//! - A worker does not count as one of rayon's threads. So the kernel's calls of rayon go to the
//!   global pool, as its caller's would.
//!
//! # Launches from rayon's threads
//!
//! The global pool will not do if the caller is itself one of rayon's threads:
//!
//! - The caller cannot help with the kernel. While it waited in the kernel's `join`, rayon would
//!   hand it an unrelated task, whose own launch would then be inside the kernel.
//! - It cannot serve its pool while it waits for the launch either, since it may hold a lock that
//!   the next task wants.
//!
//! So it only waits, and every thread of the global pool may be doing the same. For example, a
//! `par_iter` may launch a host kernel from each of its items, and that kernel may call `join`. No
//! thread of the global pool would be left to run the `join`. The workers therefore run such a
//! kernel in small rayon pools of their own, which are always free.

use crate::needs::Code;
use crate::task::SharedTask;
use crate::topology::Pinning;
use kokkos_core::{fault, float_mode};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;

/// A worker's stack is as large as a main thread's, since either may run a kernel.
pub(crate) const STACK_BYTES: usize = 8 << 20;
/// One thread runs the kernel, and the other runs whatever the kernel spawns and waits for.
const OWN_POOL_THREADS: usize = 2;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is a worker of some pool.
pub(crate) fn is_worker() -> bool {
    IS_WORKER.get()
}

/// The state of one worker's thread.
pub(crate) struct Runner {
    pinning: Pinning,
    /// The rayon pool for [`Code::HostFromRayon`], started for the first kernel that needs it.
    ///
    /// Workers cannot share one. A thread of it that is in the middle of a scan's chunk could then
    /// take on another worker's share, and wait there for its own unfinished chunk.
    own_pool: Option<ThreadPool>,
}

impl Runner {
    /// Makes this thread a worker, which stays on `cpu` if there is one.
    pub(crate) fn new(cpu: Option<usize>) -> Self {
        IS_WORKER.set(true);
        // A thread inherits the floating-point mode of the one that started it, and results must
        // not depend on that.
        float_mode::reset();
        let mut pinning = Pinning::new(cpu);
        pinning.pin();
        Self {
            pinning,
            own_pool: None,
        }
    }

    /// As [`Task::work`](crate::task::Task::work), on a thread that suits the task.
    pub(crate) fn work(&mut self, task: &SharedTask, share: usize) -> bool {
        if task.needs.code == Code::Closed {
            // An earlier host kernel may have left the thread unpinned.
            self.pinning.pin();
            return task.work(share);
        }
        self.pinning.release();
        if task.needs.code == Code::HostFromRayon
            && let Some(pool) = self.own_pool()
        {
            return pool.install(|| task.work(share));
        }
        task.work(share)
    }

    /// The worker's own rayon pool, or `None` if no more threads can start. The kernel then runs on
    /// the worker itself, which makes a difference only if it calls rayon.
    fn own_pool(&mut self) -> Option<&ThreadPool> {
        if self.own_pool.is_none() {
            let builder = ThreadPoolBuilder::new()
                .num_threads(OWN_POOL_THREADS)
                .stack_size(STACK_BYTES)
                .start_handler(|_| fault::dedicate_thread_to_kernels());
            self.own_pool = builder.build().ok();
        }
        self.own_pool.as_ref()
    }
}
