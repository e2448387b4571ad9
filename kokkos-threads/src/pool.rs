//! The worker threads.
//!
//! Memory ordering: a sender pushes, fences, then reads `asleep`; a worker sets `asleep`, fences, then
//! looks at its inbox again. Both fences are `SeqCst`, so one of the two sees the other.

use crate::runner::Runner;
use crate::simd::Simd;
use crate::slot::ExpressSlot;
use crate::spin;
use crate::sync::{ArrayQueue, AtomicBool, Parker, SegQueue, Unparker, fence};
use crate::task::SharedTask;
use crossbeam::utils::CachePadded;
use kokkos_core::Result;
#[cfg(kokkos_loom)]
use loom::thread::JoinHandle;
use std::sync::Arc;
use std::sync::atomic::Ordering;
#[cfg(not(kokkos_loom))]
use std::thread::JoinHandle;

const INBOX_CAPACITY: usize = 64;

/// A task, and the share of it to start with.
type Invitation = (SharedTask, usize);

pub(crate) struct Worker {
    pub(crate) cpu: Option<usize>,
    /// For a caller that runs a task of the pool's whole instance.
    express: CachePadded<ExpressSlot<Invitation>>,
    inbox: ArrayQueue<Invitation>,
    overflow: SegQueue<Invitation>,
    busy: CachePadded<AtomicBool>,
    asleep: AtomicBool,
    dismissed: AtomicBool,
    unparker: Unparker,
}

impl Worker {
    /// A hint: it may change at any moment.
    pub(crate) fn is_busy(&self) -> bool {
        self.busy.load(Ordering::Relaxed)
    }

    /// Asks it to work on `task`. If its inbox is full, only an `essential` invitation is kept, so a
    /// worker that is stuck in a long kernel piles up nothing. Follow with [`wake`].
    pub(crate) fn invite(&self, task: SharedTask, share: usize, essential: bool) {
        if let Err(invitation) = self.inbox.push((task, share))
            && essential
        {
            self.drop_stale_overflow();
            self.overflow.push(invitation);
        }
    }

    /// Other workers often finish a task without this one. Looking at two old invitations for each new
    /// one keeps those from piling up. If it misses one meanwhile, the caller's [`wake`] makes up for that.
    fn drop_stale_overflow(&self) {
        for _ in 0..2 {
            if let Some((task, share)) = self.overflow.pop()
                && !task.ticket.is_finished()
            {
                self.overflow.push((task, share));
            }
        }
    }

    /// As [`invite`](Self::invite), but quicker.
    ///
    /// # Safety
    /// No other thread is calling this.
    pub(crate) unsafe fn invite_express(&self, task: SharedTask, share: usize) {
        // SAFETY: the caller's promise.
        if let Err((task, share)) = unsafe { self.express.put((task, share)) } {
            self.invite(task, share, false);
        }
    }

    /// # Safety
    /// This is the worker's own thread, or that has ended.
    unsafe fn take(&self) -> Option<Invitation> {
        // SAFETY: the caller's promise.
        if let Some(invitation) = unsafe { self.express.take() } {
            return Some(invitation);
        }
        // `is_empty` only loads; `pop` would also fence.
        if self.inbox.is_empty() && self.overflow.is_empty() {
            return None;
        }
        self.overflow.pop().or_else(|| self.inbox.pop())
    }

    fn serve(&self, parker: &Parker) {
        let mut runner = Runner::new(self.cpu);
        let dismissed = || self.dismissed.load(Ordering::Relaxed);
        // SAFETY: this is the worker's thread.
        let take = || unsafe { self.take() };
        loop {
            match spin::briefly(|| take().map(Some).or_else(|| dismissed().then_some(None))) {
                Some(Some((task, share))) => {
                    self.busy.store(true, Ordering::Relaxed);
                    let is_last = runner.work(&task, share);
                    // Before the task's end is announced, or its successor would pass this worker over.
                    self.busy.store(false, Ordering::Relaxed);
                    if is_last {
                        task.finish();
                    }
                }
                Some(None) => return,
                None => self.sleep(parker),
            }
        }
    }

    fn sleep(&self, parker: &Parker) {
        self.asleep.store(true, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if !self.express.is_full() && self.inbox.is_empty() && self.overflow.is_empty() {
            parker.park();
        }
        self.asleep.store(false, Ordering::Relaxed);
    }
}

/// Makes sure that `workers` notice their invitations.
pub(crate) fn wake<'a>(workers: impl Iterator<Item = &'a Worker>) {
    fence(Ordering::SeqCst);
    for worker in workers.filter(|worker| worker.asleep.load(Ordering::Relaxed)) {
        worker.unparker.unpark();
    }
}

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
                let worker = Arc::new(Worker {
                    cpu: cpus.as_ref().map(|cpus| cpus[index]),
                    express: ExpressSlot::new().into(),
                    inbox: ArrayQueue::new(INBOX_CAPACITY),
                    overflow: SegQueue::new(),
                    busy: CachePadded::default(),
                    asleep: AtomicBool::new(false),
                    dismissed: AtomicBool::new(false),
                    unparker: parker.unparker().clone(),
                });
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
            worker.dismissed.store(true, Ordering::Relaxed);
            worker.unparker.unpark();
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
