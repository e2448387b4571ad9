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

/// Owned by instances only, so it is dropped after their work and never on a worker.
pub(crate) struct Pool {
    pub(crate) workers: Vec<Arc<Worker>>,
    pub(crate) simd: Simd,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// `cpus`, if any, has one for each worker to stay on.
    pub(crate) fn new(count: usize, cpus: Option<Vec<usize>>) -> Result<Arc<Self>> {
        let simd = Simd::detect()?;
        let (workers, parkers): (Vec<_>, Vec<_>) = (0..count)
            .map(|index| {
                let parker = Parker::new();
                let worker = Arc::new(Worker::new(cpus.as_ref().map(|cpus| cpus[index]), &parker));
                (worker.clone(), (worker, parker))
            })
            .unzip();

        // If only some threads start, dropping the pool ends them. A second attempt may need their stacks.
        let mut pool = Self {
            workers,
            simd,
            threads: Vec::new(),
        };
        start(parkers, &mut pool.threads)?;
        Ok(Arc::new(pool))
    }
}

/// Has rayon start a thread for each worker, and adds it to `threads`.
///
/// rayon's own dispatch takes several times as long as these inboxes, so a thread serves its inbox instead.
/// It enters rayon's loop only when it is dismissed. From inside that loop, whatever a `host_kernel!` handed to
/// rayon would go to this pool, where no thread is ever free to take it.
#[cfg(not(kokkos_loom))]
fn start(workers: Vec<(Arc<Worker>, Parker)>, threads: &mut Vec<JoinHandle<()>>) -> Result<()> {
    use crate::runner::STACK_BYTES;
    use kokkos_core::{Error, ErrorKind};

    let count = workers.len();
    let mut workers = workers.into_iter();
    let (starting, all_started) = std::sync::mpsc::channel::<()>();
    let spawn = move |thread: rayon_core::ThreadBuilder| {
        let (worker, parker) = workers
            .next()
            .expect("rayon starts one thread for each worker");
        let starting = starting.clone();
        let builder = std::thread::Builder::new().name(format!("kokkos-{}", thread.index()));
        let handle = builder.stack_size(STACK_BYTES).spawn(move || {
            drop(starting);
            worker.serve(&parker);
            thread.run();
        })?;
        threads.push(handle);
        Ok(())
    };
    if let Err(error) = rayon_core::ThreadPoolBuilder::new()
        .num_threads(count)
        .spawn_handler(spawn)
        .build()
    {
        let cure = "ask for fewer with KOKKOS_NUM_THREADS, or raise the limit on processes";
        return Err(Error::new(
            ErrorKind::Unavailable,
            format!("cannot start {count} threads: {error}; {cure}"),
        ));
    }
    // A thread that is starting holds a lock of std's. If the caller forked meanwhile, its child could never
    // start one. Nothing is sent, so this returns when every sender has been dropped.
    let _ = all_started.recv();
    Ok(())
}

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
        // Stale invitations point at queues, which point at these workers.
        for worker in &self.workers {
            // SAFETY: its thread has ended.
            while unsafe { worker.take() }.is_some() {}
        }
    }
}
