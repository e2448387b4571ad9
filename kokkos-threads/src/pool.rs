//! Starting and ending the worker threads.

use crate::simd::Simd;
use crate::sync::Parker;
use crate::worker::Worker;
use kokkos_core::Result;
#[cfg(kokkos_loom)]
use loom::thread::JoinHandle;
use std::sync::Arc;
#[cfg(not(kokkos_loom))]
use std::thread::JoinHandle;

/// The workers of a space and of all its parts.
///
/// Only instances own a pool, and they wait for their work before they let go of it. So it is never
/// dropped on one of its own workers, which could not join itself.
pub(crate) struct Pool {
    pub(crate) workers: Vec<Arc<Worker>>,
    pub(crate) simd: Simd,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Starts `count` workers. If there are `cpus`, worker `k` stays on `cpus[k]`.
    pub(crate) fn new(count: usize, cpus: Option<Vec<usize>>) -> Result<Arc<Self>> {
        let simd = Simd::detect()?;
        let mut workers = Vec::with_capacity(count);
        let mut unstarted = Vec::with_capacity(count);
        for index in 0..count {
            let cpu = cpus.as_ref().map(|cpus| cpus[index]);
            let parker = Parker::new();
            let worker = Arc::new(Worker::new(cpu, &parker));
            workers.push(worker.clone());
            unstarted.push((worker, parker));
        }

        // The pool exists before its threads do. If only some of them start, dropping it joins
        // those, which frees their stacks for a second attempt.
        let mut pool = Self {
            workers,
            simd,
            threads: Vec::new(),
        };
        start(unstarted, &mut pool.threads)?;
        Ok(Arc::new(pool))
    }
}

/// Has rayon start a thread for each worker, and adds it to `threads`.
///
/// rayon's own dispatch takes several times as long as a worker's inbox, so each thread serves its
/// inbox instead, and enters rayon's loop only when it is dismissed. It must not serve from inside
/// that loop: whatever a `host_kernel!` handed to rayon would then go to this pool, where no thread
/// is ever free to take it.
#[cfg(not(kokkos_loom))]
fn start(workers: Vec<(Arc<Worker>, Parker)>, threads: &mut Vec<JoinHandle<()>>) -> Result<()> {
    use crate::runner::STACK_BYTES;
    use kokkos_core::{Error, ErrorKind};

    let count = workers.len();
    let mut workers = workers.into_iter();
    // Nothing is sent on this channel. Each thread drops its sender as soon as it runs.
    let (starting, all_started) = std::sync::mpsc::channel::<()>();
    let spawn = move |thread: rayon_core::ThreadBuilder| {
        let (worker, parker) = workers
            .next()
            .expect("rayon starts one thread for each worker");
        let starting = starting.clone();
        let builder = std::thread::Builder::new()
            .name(format!("kokkos-{}", thread.index()))
            .stack_size(STACK_BYTES);
        let handle = builder.spawn(move || {
            drop(starting);
            worker.serve(&parker);
            thread.run();
        })?;
        threads.push(handle);
        Ok(())
    };
    let builder = rayon_core::ThreadPoolBuilder::new()
        .num_threads(count)
        .spawn_handler(spawn);
    if let Err(error) = builder.build() {
        let cure = "ask for fewer with KOKKOS_NUM_THREADS, or raise the limit on processes";
        let message = format!("cannot start {count} threads: {error}; {cure}");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    // A thread that is starting holds a lock inside std. If the caller forked at that moment, the
    // child could never start a thread. So this waits until every sender has been dropped.
    let _ = all_started.recv();
    Ok(())
}

/// Starts one of loom's threads for each worker, and adds it to `threads`.
#[cfg(kokkos_loom)]
fn start(workers: Vec<(Arc<Worker>, Parker)>, threads: &mut Vec<JoinHandle<()>>) -> Result<()> {
    for (worker, parker) in workers {
        threads.push(crate::interleavings::spawn(move || worker.serve(&parker)));
    }
    Ok(())
}

impl Drop for Pool {
    fn drop(&mut self) {
        for worker in &self.workers {
            worker.dismiss();
        }
        for thread in self.threads.drain(..) {
            // A worker catches every panic of a kernel, and has nothing else to report.
            let _ = thread.join();
        }
        // A stale invitation keeps its task's queue alive, and that queue keeps the worker alive.
        // Emptying the inboxes breaks this cycle.
        for worker in &self.workers {
            // SAFETY: the worker's thread has ended.
            while unsafe { worker.take() }.is_some() {}
        }
    }
}
