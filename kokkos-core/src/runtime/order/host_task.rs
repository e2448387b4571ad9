//! Work that host threads do beside an instance: file transfers, checkpoints and messages.
//!
//! A host task starts after its instance's earlier work, and is ordered by its views like a kernel. But it does
//! not hold the queue, and host tasks finish in any order, so each is a queue of its own.

use super::lineage::Lineage;
use super::submit::{consult, run};
use super::{Access, Issuer, Mode, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline};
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

/// Failures that a full instance keeps for `fence`. Later ones still poison their views, and reach their
/// handles.
const KEPT_FAILURES: usize = 256;

/// The queue of one host task.
#[derive(Default)]
struct TaskQueue {
    timeline: Timeline,
    lock: Mutex<()>,
    finished: Condvar,
    is_awaited: AtomicBool,
    /// Where it runs.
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
        self.finished.wait_while_for(
            &mut self.lock.lock(),
            is_unfinished,
            Duration::from_millis(1),
        );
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
        self.finished.wait_while(&mut self.lock.lock(), |()| {
            self.timeline.finished() < number
        });
        Ok(())
    }
}

/// A transfer that has been queued: a read or write of a file, a checkpoint, or a message.
///
/// Later work on its views waits for it, and so does a fence on its instance. Dropping this cancels nothing.
/// A failure poisons the views that it writes, and if nothing collects it, is the error of a fence.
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
        self.fault().map_or(Ok(()), |fault| Err(fault.collect()))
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
            self.wait().map(|()| self)
        } else {
            Ok(self)
        }
    }

    /// Whether some thread has begun to wait for it.
    #[doc(hidden)]
    pub fn is_awaited(&self, _: Internal) -> bool {
        TaskQueue::of(&self.0).is_awaited.load(Ordering::Relaxed)
    }

    fn fault(&self) -> Option<Fault> {
        self.0
            .page
            .first_failure(self.0.bit())
            .map(|failure| failure.fault)
    }

    /// After a `fork`, only the parent's fences wait for it and report it.
    fn is_inherited(&self) -> bool {
        !TaskQueue::of(&self.0).process.is_current()
    }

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

/// An instance's host tasks that are unfinished, or have failed unnoticed. Dropping it waits for them.
#[derive(Default)]
pub struct HostTasks(Mutex<Vec<Transfer>>);

impl HostTasks {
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
            // Any of them may finish first, and the oldest may be a message that needs a later call.
            TaskQueue::of(&oldest.0).wait_briefly(oldest.0.number());
        }
    }

    /// Forgets what no fence needs, and gives the oldest unfinished transfer if there is still no room.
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
            failures += usize::from(is_kept);
            is_kept
        });
        if ((transfers.len() - failures) as u64) < QUEUE_DEPTH {
            return None;
        }
        transfers
            .iter()
            .find(|transfer| !transfer.is_complete())
            .cloned()
    }

    pub(crate) fn drain(&self) -> Result<()> {
        self.unfinished()
            .iter()
            .try_for_each(|transfer| transfer.0.wait())
    }

    /// Returns the oldest failure that the program has not seen.
    pub(crate) fn report(&self) -> Result<()> {
        let failed = self
            .0
            .lock()
            .iter()
            .find(|transfer| transfer.is_complete() && transfer.matters_to_fence())
            .cloned();
        failed.map_or(Ok(()), |transfer| transfer.wait())
    }
}

impl Drop for HostTasks {
    fn drop(&mut self) {
        // A host task's own wait cannot fail.
        let _ = self.drain();
        for fault in self
            .0
            .get_mut()
            .iter()
            .filter_map(Transfer::fault)
            .filter(|fault| !fault.is_collected())
        {
            eprintln!(
                "kokkos: no fence or wait collected this failure: {}",
                fault.collect()
            );
        }
    }
}

/// The right to touch some views, from when it [is ready](Self::is_ready) until it [finishes](Self::finish).
pub struct HostTask {
    ticket: Ticket,
    after: Tickets,
    inputs: Lineage,
    is_blocking: bool,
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

    /// As [`begin`](Self::begin), for a part of a host task that has just begun. The whole counts as one
    /// transfer, so this never waits for room, which the whole might be taking.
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
        let reads = reads.iter().map(|view| Access::whole(view, Mode::Read));
        let accesses = reads.chain(writes.iter().map(|view| Access::whole(view, Mode::Replace)));
        let accesses = Vec::from_iter(accesses.filter(|access| !access.index_box.is_empty()));
        let (mut after, inputs) = consult(&accesses);
        queue.last_work()?.inspect(|last| last.add_to(&mut after));
        let task = Self {
            ticket: Issuer::new(Arc::new(TaskQueue::default())).issue(),
            after,
            inputs,
            is_blocking,
            lap,
        };
        run(&accesses, &mut |_| Ok(Some(task.ticket.clone())))?;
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
        // `start` reports a queue that cannot be polled.
        while self
            .after
            .last()
            .is_some_and(|ticket| ticket.poll().unwrap_or(false))
        {
            self.after.pop();
        }
        match self.after.last() {
            Some(ticket) => ticket.poll().is_err(),
            // Work that it need not follow may still poison what it reads.
            None => self.inputs.can_settle_now(),
        }
    }

    /// Waits for the work that it follows. A fault upstream of what it reads is the error.
    pub fn start(&mut self) -> Result<()> {
        self.after.iter().try_for_each(Ticket::wait)?;
        self.lap.iter().for_each(Lap::start);
        self.inputs
            .settle()?
            .map_or(Ok(()), |fault| Err(fault.error().clone()))
    }

    /// Gives the views back.
    pub fn finish(mut self, outcome: Result<()>) {
        self.end(outcome);
    }

    fn end(&mut self, outcome: Result<()>) {
        // Later work follows only this host task, and counts on it to have followed the rest.
        let outcome = outcome.and(self.after.iter().try_for_each(Ticket::wait));
        if let Err(error) = outcome {
            self.ticket.fail(Fault::of(error));
        }
        self.lap.iter().for_each(Lap::stop);
        let queue = TaskQueue::of(&self.ticket);
        let _locked = queue.lock.lock();
        queue.timeline.advance(self.ticket.number());
        queue.finished.notify_all();
    }
}

impl Drop for HostTask {
    fn drop(&mut self) {
        if !self.ticket.is_finished() {
            self.end(Err(Error::new(
                ErrorKind::Fault,
                "a transfer was abandoned after a panic",
            )));
        }
    }
}
