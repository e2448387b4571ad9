//! The worker threads.
//!
//! Memory ordering: a sender pushes, fences, then reads `asleep`; a worker sets `asleep`, fences, then
//! looks at its inbox again. Both fences are `SeqCst`, so one of the two sees the other.

use crate::runner::Runner;
use crate::slot::ExpressSlot;
use crate::spin;
use crate::sync::{ArrayQueue, AtomicBool, Parker, SegQueue, Unparker, fence};
use crate::task::SharedTask;
use crossbeam::utils::CachePadded;
use std::sync::atomic::Ordering;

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
    pub(crate) fn new(cpu: Option<usize>, parker: &Parker) -> Self {
        Self {
            cpu,
            express: ExpressSlot::new().into(),
            inbox: ArrayQueue::new(INBOX_CAPACITY),
            overflow: SegQueue::new(),
            busy: CachePadded::default(),
            asleep: AtomicBool::new(false),
            dismissed: AtomicBool::new(false),
            unparker: parker.unparker().clone(),
        }
    }

    pub(crate) fn dismiss(&self) {
        self.dismissed.store(true, Ordering::Relaxed);
        self.unparker.unpark();
    }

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
    pub(crate) unsafe fn take(&self) -> Option<Invitation> {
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

    pub(crate) fn serve(&self, parker: &Parker) {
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
