//! Work that host threads do beside an instance: file transfers, checkpoints and messages.
//!
//! A host task starts after its instance's earlier work, and is ordered by its views like a kernel.
//! But the instance's later work does not wait for it, and host tasks finish in any order. Tickets
//! need a queue that finishes in order, so each host task is a queue of its own.
//!
//! The life of a host task has three steps:
//!
//! 1. The caller's thread calls [`HostTask::begin`], which takes its place in program order. The
//!    user gets a [`Transfer`], and the instance keeps another in its [`HostTasks`] for fences.
//! 2. Some host thread calls [`HostTask::start`], which waits for the earlier work. That thread may
//!    now touch the views.
//! 3. It calls [`HostTask::finish`] with the outcome, which lets later work on the views run.

use super::lineage::Lineage;
use super::submit::{consult, run};
use super::{Access, Issuer, Mode, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline, wait_for_all};
use crate::base::fault::{Fault, refuse_inside_kernel};
use crate::base::fork::Process;
use crate::base::{Error, ErrorKind, Internal, Result};
use crate::runtime::memory::Placement;
use crate::runtime::observe::{self, Category, Lap};
use crate::runtime::queue::Queue;
use parking_lot::{Condvar, Mutex};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Failures that a full instance keeps for `fence`. Later ones still poison their views, and reach
/// their handles.
const KEPT_FAILURES: usize = 256;

/// The queue of one host task.
#[derive(Default)]
struct TaskQueue {
    timeline: Timeline,
    /// The timeline advances under this lock, so that no waiter misses the notification.
    lock: Mutex<()>,
    finished: Condvar,
    /// Whether some thread has begun to wait for the task.
    is_awaited: AtomicBool,
    /// The process in which the task runs.
    process: Process,
}

impl TaskQueue {
    fn of(ticket: &Ticket) -> &Self {
        ticket.queue().expect("a host task has its own queue")
    }

    /// Waits for the host task, but for no more than a millisecond.
    fn wait_briefly(&self, number: u64) {
        self.is_awaited.store(true, Ordering::Relaxed);
        let is_unfinished = |(): &mut ()| self.timeline.finished() < number;
        let mut locked = self.lock.lock();
        self.finished
            .wait_while_for(&mut locked, is_unfinished, Duration::from_millis(1));
    }
}

impl Progress for TaskQueue {
    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn poll(&self, number: u64) -> Result<bool> {
        if self.timeline.finished() >= number {
            return Ok(true);
        }
        self.process.check_can_finish_work()?;
        Ok(false)
    }

    fn wait(&self, number: u64) -> Result<()> {
        if self.poll(number)? {
            return Ok(());
        }
        self.is_awaited.store(true, Ordering::Relaxed);
        let is_unfinished = |(): &mut ()| self.timeline.finished() < number;
        let mut locked = self.lock.lock();
        self.finished.wait_while(&mut locked, is_unfinished);
        Ok(())
    }
}

/// A transfer that has been queued: a read or write of a file, a checkpoint, or a message.
///
/// Later work on its views waits for it, and so does a fence on its instance. Dropping this cancels
/// nothing. A failure poisons the views that it writes, and if nothing collects it, is the error of
/// a fence.
#[derive(Clone)]
pub struct Transfer(Ticket);

impl Transfer {
    /// Whether it has finished, well or not.
    pub fn is_complete(&self) -> bool {
        self.0.is_finished()
    }

    /// Blocks until it has finished, and returns its outcome.
    pub fn wait(&self) -> Result<()> {
        self.await_end(Internal)?;
        match self.fault() {
            Some(fault) => Err(fault.collect()),
            None => Ok(()),
        }
    }

    /// Blocks until it has finished, and leaves its outcome uncollected.
    #[doc(hidden)]
    pub fn await_end(&self, _: Internal) -> Result<()> {
        refuse_inside_kernel()?;
        self.0.wait()
    }

    /// Gives it back, after a [`wait`](Self::wait) if `is_blocking`.
    #[doc(hidden)]
    pub fn waited_if(self, is_blocking: bool, _: Internal) -> Result<Self> {
        if is_blocking {
            self.wait()?;
        }
        Ok(self)
    }

    /// Whether some thread has begun to wait for it.
    #[doc(hidden)]
    pub fn is_awaited(&self, _: Internal) -> bool {
        TaskQueue::of(&self.0).is_awaited.load(Ordering::Relaxed)
    }

    /// Its fault, if it has failed.
    fn fault(&self) -> Option<Fault> {
        let ticket = &self.0;
        let failure = ticket.page.first_failure(ticket.bit())?;
        Some(failure.fault)
    }

    /// Whether it was queued before a `fork` that made this process. Only the parent's fences wait
    /// for it and report it.
    fn is_inherited(&self) -> bool {
        !TaskQueue::of(&self.0).process.is_current()
    }

    /// Whether a fence would have to wait for it, or to report its failure.
    fn matters_to_fence(&self) -> bool {
        if self.is_inherited() {
            return false;
        }
        !self.is_complete() || self.fault().is_some_and(|fault| !fault.is_collected())
    }
}

impl fmt::Debug for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("is_complete", &self.is_complete())
            .finish_non_exhaustive()
    }
}

/// An instance's host tasks that are unfinished, or have failed unnoticed. Dropping it waits for
/// them.
#[derive(Default)]
pub struct HostTasks(Mutex<Vec<Transfer>>);

impl HostTasks {
    /// Forgets the transfers that no fence needs, and gives those that have not finished.
    fn unfinished(&self) -> Vec<Transfer> {
        let mut transfers = self.0.lock();
        transfers.retain(Transfer::matters_to_fence);
        transfers
            .iter()
            .filter(|transfer| !transfer.is_complete())
            .cloned()
            .collect()
    }

    /// Blocks while the instance has too many unfinished transfers. Failed ones take no room.
    fn make_room(&self) {
        while let Some(oldest) = self.oldest_if_full() {
            let _lap = observe::on_host(Category::Wait, "wait");
            // Any of them may finish first, and the oldest may be a message that needs a later
            // call.
            TaskQueue::of(&oldest.0).wait_briefly(oldest.0.number());
        }
    }

    /// Forgets what no fence needs, and gives the oldest unfinished transfer if there is still no
    /// room.
    fn oldest_if_full(&self) -> Option<Transfer> {
        let mut transfers = self.0.lock();
        if (transfers.len() as u64) < QUEUE_DEPTH {
            return None;
        }
        let mut failures = 0;
        transfers.retain(|transfer| {
            if !transfer.is_complete() {
                return !transfer.is_inherited();
            }
            let is_kept = failures < KEPT_FAILURES && transfer.matters_to_fence();
            if is_kept {
                failures += 1;
            }
            is_kept
        });
        let unfinished = transfers.len() - failures;
        if (unfinished as u64) < QUEUE_DEPTH {
            return None;
        }
        transfers
            .iter()
            .find(|transfer| !transfer.is_complete())
            .cloned()
    }

    /// Waits for all transfers, and leaves their outcomes uncollected.
    pub(crate) fn drain(&self) -> Result<()> {
        // This is a copy of the list, so other threads can queue transfers during the wait.
        for transfer in &self.unfinished() {
            transfer.0.wait()?;
        }
        Ok(())
    }

    /// Returns the oldest failure that the program has not seen.
    pub(crate) fn report(&self) -> Result<()> {
        let failed = self
            .0
            .lock()
            .iter()
            .find(|transfer| transfer.is_complete() && transfer.matters_to_fence())
            .cloned();
        match failed {
            // It has finished, so this only collects its failure.
            Some(transfer) => transfer.wait(),
            None => Ok(()),
        }
    }
}

impl Drop for HostTasks {
    fn drop(&mut self) {
        // A host task's own wait cannot fail.
        let _ = self.drain();
        for transfer in self.0.get_mut().iter() {
            if let Some(fault) = transfer.fault()
                && !fault.is_collected()
            {
                eprintln!(
                    "kokkos: no fence or wait collected this failure: {}",
                    fault.collect()
                );
            }
        }
    }
}

/// The right to touch some views, from when it [is ready](Self::is_ready) until it
/// [finishes](Self::finish).
pub struct HostTask {
    ticket: Ticket,
    /// The work that it must follow.
    after: Tickets,
    /// The work that the views which it reads derive from.
    inputs: Lineage,
    is_blocking: bool,
    /// Times it, if times are being taken.
    lap: Option<Lap>,
}

impl HostTask {
    /// Queues work that reads the views `reads` and overwrites `writes`.
    ///
    /// # Safety
    /// The caller has borrowed `reads`, and has borrowed `writes` mutably. If the host task
    /// [is blocking](Self::is_blocking), it finishes before those borrows end.
    pub unsafe fn begin(
        queue: &dyn Queue,
        label: fmt::Arguments<'_>,
        reads: &[&Placement],
        writes: &[&Placement],
    ) -> Result<Self> {
        refuse_inside_kernel()?;
        queue.host_tasks().make_room();
        // SAFETY: the caller's promise.
        let task = unsafe { Self::begin_part(queue, label, reads, writes) }?;
        queue.host_tasks().0.lock().push(task.handle());
        Ok(task)
    }

    /// As [`begin`](Self::begin), for a part of a host task that has just begun. The whole counts
    /// as one transfer, so this never waits for room, which the whole might be taking.
    ///
    /// # Safety
    /// As for `begin`, and the part finishes before the whole does.
    pub unsafe fn begin_part(
        queue: &dyn Queue,
        label: fmt::Arguments<'_>,
        reads: &[&Placement],
        writes: &[&Placement],
    ) -> Result<Self> {
        let is_blocking = reads.iter().chain(writes).any(|view| view.is_borrowed());
        let lap = Lap::of_transfer(queue.track(), label);
        let mut accesses = Vec::new();
        for (views, mode) in [(reads, Mode::Read), (writes, Mode::Replace)] {
            for view in views {
                if !view.index_box.is_empty() {
                    accesses.push(Access::whole(view, mode));
                }
            }
        }
        let (mut after, inputs) = consult(&accesses);
        if let Some(last) = queue.last_work()? {
            last.add_to(&mut after);
        }
        let task = Self {
            ticket: Issuer::new(Arc::new(TaskQueue::default())).issue(),
            after,
            inputs,
            is_blocking,
            lap,
        };
        // There is nothing to queue, since the task itself waits for `after`. This only notes its
        // ticket in the trackers.
        let mut lineage = Lineage::default();
        run(&accesses, &mut lineage, &mut |_| {
            Ok(Some(task.ticket.clone()))
        })?;
        Ok(task)
    }

    /// What the user waits on.
    pub fn handle(&self) -> Transfer {
        Transfer(self.ticket.clone())
    }

    /// Whether it touches the caller's own memory.
    pub fn is_blocking(&self) -> bool {
        self.is_blocking
    }

    /// Makes it follow `earlier` too.
    pub fn follow(&mut self, earlier: &Transfer) {
        self.after.push(earlier.0.clone());
    }

    /// Whether [`start`](Self::start) would return at once.
    pub fn is_ready(&mut self) -> bool {
        while let Some(ticket) = self.after.last()
            && ticket.poll().unwrap_or(false)
        {
            self.after.pop();
        }
        match self.after.last() {
            // If a queue cannot be polled, `start` returns at once with that error.
            Some(ticket) => ticket.poll().is_err(),
            // Work that it need not follow may still poison what it reads.
            None => self.inputs.can_settle_now(),
        }
    }

    /// Waits for the work that it follows. A fault upstream of what it reads is the error.
    pub fn start(&mut self) -> Result<()> {
        wait_for_all(&self.after)?;
        if let Some(lap) = &self.lap {
            lap.start();
        }
        match self.inputs.settle()? {
            // The program has not seen the fault yet, so it does not count as collected.
            Some(fault) => Err(fault.error().clone()),
            None => Ok(()),
        }
    }

    /// Ends the task with `outcome`, which lets later work on its views run.
    pub fn finish(mut self, outcome: Result<()>) {
        self.end(outcome);
    }

    fn end(&mut self, outcome: Result<()>) {
        // Later work follows only this host task, and counts on it to have followed the rest. So
        // even a task that failed before it started must wait.
        let waited = wait_for_all(&self.after);
        if let Err(error) = outcome.and(waited) {
            self.ticket.fail(Fault::of(error));
        }
        if let Some(lap) = &self.lap {
            lap.stop();
        }
        let queue = TaskQueue::of(&self.ticket);
        let _locked = queue.lock.lock();
        queue.timeline.advance(self.ticket.number());
        queue.finished.notify_all();
    }
}

impl Drop for HostTask {
    fn drop(&mut self) {
        // Without this, all later work on its views would wait for ever.
        if !self.ticket.is_finished() {
            let error = Error::new(ErrorKind::Fault, "a transfer was abandoned after a panic");
            self.end(Err(error));
        }
    }
}
