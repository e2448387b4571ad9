//! How a worker's thread presents itself to the code that it runs.
//!
//! A `host_kernel!` should find an ordinary thread. Threads and processes inherit the CPUs of the thread
//! that starts them, so a worker lets go of its own CPU while it runs one. And a worker does not count as
//! one of rayon's threads, so the kernel's calls of rayon go to the global pool, as its caller's would.
//!
//! That will not do if the caller is itself one of rayon's threads:
//!
//! - It cannot help with the kernel. While it waited in the kernel's `join`, rayon would hand it an unrelated
//!   task, whose own launch would then be inside the kernel.
//! - It cannot serve its pool while it waits for the launch either, since it may hold a lock that the next
//!   task wants.
//!
//! So it only waits, and every thread of the global pool may be doing the same. The workers therefore run such
//! a kernel in small rayon pools of their own, which are always free.

use crate::needs::Code;
use crate::task::SharedTask;
use crate::topology::Pinning;
use kokkos_core::{fault, float_mode};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;

/// As much as a main thread has, since either may run a kernel.
pub(crate) const STACK_BYTES: usize = 8 << 20;
/// One runs the kernel, and the other what that spawns and waits for.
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
    /// Started for the first kernel that needs it. Were it shared, a thread that is in the middle of a scan's
    /// chunk could take on another worker's share, and wait there for its own chunk.
    own_pool: Option<ThreadPool>,
}

impl Runner {
    /// Makes this thread a worker, which stays on `cpu` if there is one.
    pub(crate) fn new(cpu: Option<usize>) -> Self {
        IS_WORKER.set(true);
        // A thread inherits the mode of the one that started it.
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

    /// If no more threads can start, there is none. Only a kernel that calls rayon misses it.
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
