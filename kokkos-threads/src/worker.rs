//! One worker: how it learns of tasks, and how it sleeps when there are none.
//!
//! # Invitations
//!
//! An *invitation* asks a worker to help with a task. It does not oblige the worker to run any
//! block. Whoever comes first claims a block, so a worker may find that the task is long finished.
//! Such an invitation is *stale*, and costs only a look at the task's cursors.
//!
//! Invitations arrive in three places:
//!
//! - `express` has room for one, and is the cheapest to send to. It is for a caller that takes part
//!   in its own launch, where every nanosecond of sending delays the caller's share.
//! - `inbox` is a bounded queue that any thread may send to.
//! - `overflow` is unbounded. It takes the *essential* invitations that do not fit into the inbox.
//!
//! A task needs only one thread, so at most one of its invitations is essential. The others are
//! dropped if the inbox is full. A worker that is stuck in a long kernel therefore piles up no
//! memory while its neighbours finish task after task.
//!
//! # Sleeping
//!
//! An idle worker polls for a while, and then parks. A sender unparks it only if it is marked as
//! asleep, because unparking is expensive. The two sides mirror each other:
//!
//! ```text
//! sender                      worker
//! S1  push the invitation     W1  set `asleep`
//! S2  fence (SeqCst)          W2  fence (SeqCst)
//! S3  read `asleep`           W3  look for invitations
//! S4  unpark if it is set     W4  park if there are none
//! ```
//!
//! One of the two fences comes first. If it is S2, then W3 sees the invitation and the worker stays
//! awake. If it is W2, then S3 sees the flag and the sender unparks the worker. That may happen
//! before W4, but a parker remembers it, and W4 then returns at once. Without the fences, S3 and W3
//! could both read old values, and the worker would sleep through the task.

use crate::runner::Runner;
use crate::slot::ExpressSlot;
use crate::spin;
use crate::sync::{ArrayQueue, AtomicBool, Parker, SegQueue, Unparker, fence};
use crate::task::SharedTask;
use crossbeam::utils::CachePadded;
use std::sync::atomic::Ordering;

const INBOX_CAPACITY: usize = 64;

/// A task, and the number of the share that the worker should start with.
type Invitation = (SharedTask, usize);

/// What a worker does next.
enum Step {
    Work(Invitation),
    Stop,
}

/// The side of a worker that other threads see. [`Runner`] is what its thread keeps to itself.
pub(crate) struct Worker {
    /// The CPU that it stays on, if its pool is pinned.
    pub(crate) cpu: Option<usize>,
    express: CachePadded<ExpressSlot<Invitation>>,
    inbox: ArrayQueue<Invitation>,
    overflow: SegQueue<Invitation>,
    /// This is written twice for each task, so it stays off the cache lines that senders read.
    busy: CachePadded<AtomicBool>,
    asleep: AtomicBool,
    dismissed: AtomicBool,
    unparker: Unparker,
}

impl Worker {
    /// A worker whose thread will sleep on `parker`.
    pub(crate) fn new(cpu: Option<usize>, parker: &Parker) -> Self {
        Self {
            cpu,
            express: CachePadded::new(ExpressSlot::new()),
            inbox: ArrayQueue::new(INBOX_CAPACITY),
            overflow: SegQueue::new(),
            busy: CachePadded::default(),
            asleep: AtomicBool::new(false),
            dismissed: AtomicBool::new(false),
            unparker: parker.unparker().clone(),
        }
    }

    /// Tells the worker to return from [`serve`](Self::serve) once it has no invitations left.
    pub(crate) fn dismiss(&self) {
        // `Relaxed` is enough: the worker cannot park again without consuming this unpark, which
        // makes the flag visible to it.
        self.dismissed.store(true, Ordering::Relaxed);
        self.unparker.unpark();
    }

    /// Whether it is working on a task. This is only a hint, since it may change at any moment.
    pub(crate) fn is_busy(&self) -> bool {
        self.busy.load(Ordering::Relaxed)
    }

    /// Asks the worker to help with `task`. The sender must call [`wake`] afterwards.
    ///
    /// If the inbox is full, the invitation is dropped unless it `is_essential`.
    pub(crate) fn invite(&self, task: SharedTask, share: usize, is_essential: bool) {
        if let Err(invitation) = self.inbox.push((task, share))
            && is_essential
        {
            self.drop_stale_overflow();
            self.overflow.push(invitation);
        }
    }

    /// Keeps the overflow from growing while other workers finish its tasks without this one.
    fn drop_stale_overflow(&self) {
        // Looking at two old invitations for each new one removes stale ones faster than they come.
        for _ in 0..2 {
            if let Some((task, share)) = self.overflow.pop()
                && !task.ticket.is_finished()
            {
                // The worker may have seen an empty overflow just now, and gone to sleep. The
                // sender's `wake` comes after this push, and makes up for that.
                self.overflow.push((task, share));
            }
        }
    }

    /// As [`invite`](Self::invite), but quicker, and never essential.
    ///
    /// # Safety
    /// No other thread is calling this for the same worker.
    pub(crate) unsafe fn invite_express(&self, task: SharedTask, share: usize) {
        // SAFETY: the caller promises to be the only sender.
        if let Err((task, share)) = unsafe { self.express.put((task, share)) } {
            self.invite(task, share, false);
        }
    }

    /// Removes one invitation, if there is any.
    ///
    /// # Safety
    /// This is the worker's own thread, or that thread has ended.
    pub(crate) unsafe fn take(&self) -> Option<Invitation> {
        // SAFETY: the caller promises to be the only receiver.
        if let Some(invitation) = unsafe { self.express.take() } {
            return Some(invitation);
        }
        // An idle worker comes here in a tight loop. `is_empty` only loads, while a `pop` that
        // finds nothing also executes a fence.
        if self.inbox.is_empty() && self.overflow.is_empty() {
            return None;
        }
        // The overflow comes first, because a task may depend on each invitation in it.
        self.overflow.pop().or_else(|| self.inbox.pop())
    }

    /// The main loop of the worker's thread. It returns when the worker is dismissed.
    pub(crate) fn serve(&self, parker: &Parker) {
        let mut runner = Runner::new(self.cpu);
        let next_step = || {
            // SAFETY: this is the worker's own thread.
            if let Some(invitation) = unsafe { self.take() } {
                Some(Step::Work(invitation))
            } else if self.dismissed.load(Ordering::Relaxed) {
                Some(Step::Stop)
            } else {
                None
            }
        };
        loop {
            match spin::briefly(next_step) {
                Some(Step::Work((task, share))) => {
                    self.busy.store(true, Ordering::Relaxed);
                    let is_last = runner.work(&task, share);
                    // `finish` starts the next task, which would pass over this worker if it still
                    // looked busy.
                    self.busy.store(false, Ordering::Relaxed);
                    if is_last {
                        task.finish();
                    }
                }
                Some(Step::Stop) => return,
                None => self.sleep(parker),
            }
        }
    }

    /// Parks unless an invitation has arrived. These are steps W1 to W4 of the protocol.
    fn sleep(&self, parker: &Parker) {
        self.asleep.store(true, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if !self.express.is_full() && self.inbox.is_empty() && self.overflow.is_empty() {
            parker.park();
        }
        self.asleep.store(false, Ordering::Relaxed);
    }
}

/// Makes sure that `workers` notice their invitations. These are steps S2 to S4 of the protocol.
///
/// It is separate from [`Worker::invite`] so that one fence serves all the invitations of a task.
pub(crate) fn wake<'a>(workers: impl Iterator<Item = &'a Worker>) {
    fence(Ordering::SeqCst);
    for worker in workers {
        if worker.asleep.load(Ordering::Relaxed) {
            worker.unparker.unpark();
        }
    }
}
