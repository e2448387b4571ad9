//! What a `Threads` handle owns: a task queue, and the pool that serves it.
//!
//! The *whole* instance has all of a pool's workers. A *part* has a queue of its own, and some of
//! the same workers.
//!
//! A child process inherits instances through `fork`, but none of their threads. An inherited
//! instance therefore starts a *successor*, with a new pool, and forwards its work to that.

use crate::batch::{Offer, Role, work_of};
use crate::job::{Clock, CopyJob, DigitTable, FillJob, Job, Workspace};
use crate::needs::{Code, Needs};
use crate::plan::Plan;
use crate::pool::Pool;
use crate::simd::Simd;
use crate::task::{SharedTask, Task, run_alone};
use crate::task_queue::{Help, TaskQueue};
use kokkos_core::backend::{
    Accesses, BatchCounts, Holder, HostTasks, Launch, RadixPass, Walk, start_other_batches,
};
use kokkos_core::backend::{
    Address, HostMemory, Location, Memory, Progress, Queue, Stamp, Ticket, Tickets,
};
use kokkos_core::fork::Process;
use kokkos_core::kernel::AnyBody;
use kokkos_core::observe::Track;
use kokkos_core::{Layout, Result, fault};
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) struct Instance {
    queue: Arc<TaskQueue>,
    pool: Arc<Pool>,
    host_tasks: HostTasks,
    pub(crate) workspace: Workspace,
    /// The process in which the pool's threads run.
    process: Process,
    /// The instance that does this one's work in a child after `fork`.
    successor: OnceLock<Box<Self>>,
}

impl Instance {
    fn new(queue: Arc<TaskQueue>, pool: Arc<Pool>, process: Process) -> Self {
        Self {
            queue,
            pool,
            host_tasks: HostTasks::default(),
            workspace: Workspace::default(),
            process,
            successor: OnceLock::new(),
        }
    }

    /// The instance with all the workers of `pool`. A pool has only one.
    pub(crate) fn whole(pool: Arc<Pool>) -> Self {
        let queue = TaskQueue::new(pool.workers.clone(), true);
        Self::new(queue, pool, Process::current())
    }

    /// A new instance with some of this one's workers.
    pub(crate) fn part(&self, threads: Range<usize>) -> Self {
        let queue = TaskQueue::new(self.queue.workers[threads].to_vec(), false);
        Self::new(queue, self.pool.clone(), self.process)
    }

    /// This instance, or its successor if it has been inherited.
    #[inline]
    fn in_this_process(&self) -> Result<&Self> {
        if self.process.is_current() {
            Ok(self)
        } else {
            self.start_successor()
        }
    }

    #[cold]
    fn start_successor(&self) -> Result<&Self> {
        if let Some(successor) = self.successor.get() {
            // After a second `fork`, the successor has been inherited too.
            return successor.in_this_process();
        }
        // The new workers are not pinned, since the parent's may be on the same CPUs.
        let pool = Pool::new(self.concurrency(), None)?;
        let queue = TaskQueue::new(pool.workers.clone(), self.queue.caller_helps);
        let successor = Self::new(queue, pool, Process::current());
        // If two threads get here together, one successor is kept and the other is dropped.
        Ok(self.successor.get_or_init(|| Box::new(successor)))
    }

    pub(crate) fn simd(&self) -> Simd {
        self.pool.simd
    }

    /// What a batch needs to know about a kernel, if one is open and could hold it.
    #[inline]
    pub(crate) fn offer<'a>(
        &self,
        launch: &Launch<'a>,
        body: &dyn AnyBody,
        role: Role,
        plan: Plan,
    ) -> Option<Offer<'a>> {
        // Merely looking at so small a launch would cost a good part of its time.
        if !self.queue.is_batching() || plan.is_trivial(launch.cost) {
            return None;
        }
        let work_of_thread = work_of(launch).map(|work| work / plan.shares);
        if self.queue.pause.skips(work_of_thread) {
            return None;
        }
        Offer::of(launch, body, role, plan, self.concurrency())
    }

    /// As [`submit_or_hold`](Self::submit_or_hold), for work that no batch holds.
    #[inline]
    pub(crate) fn submit(
        &self,
        label: &str,
        after: &[Ticket],
        plan: Plan,
        job: impl Job,
    ) -> Result<Ticket> {
        self.submit_or_hold(label, after, None, plan, job)
    }

    /// Queues `job` behind `after`, or runs it now. On an error it has not been queued.
    ///
    /// The job runs in one of four ways:
    ///
    /// - If a batch takes its `offer`, it is held, and runs with its group.
    /// - If this thread may help and the queue is idle, a job of one block runs here alone.
    /// - Under the same conditions, a job of several blocks runs here and on the workers.
    /// - Otherwise it is left to the workers, and this returns at once.
    pub(crate) fn submit_or_hold(
        &self,
        label: &str,
        after: &[Ticket],
        offer: Option<&Offer<'_>>,
        plan: Plan,
        job: impl Job,
    ) -> Result<Ticket> {
        let instance = self.in_this_process()?;
        let blockers = instance.blockers(after)?;
        let caller_helps =
            instance.queue.caller_helps && blockers.is_empty() && this_thread_suits(job.needs());

        // In a group, the earlier members would have to wait for this one's blockers too.
        let offer = offer.filter(|_| blockers.is_empty());
        // `turn` is `Ok` if this thread has taken the turn. Otherwise it still has the admission,
        // and with it the queue's lock, until the task is enqueued.
        let (admission, is_held) = instance.queue.admit(offer);
        let turn = if caller_helps && !is_held {
            admission.take_turn()
        } else {
            Err(admission)
        };
        let ticket = match turn {
            Ok(ticket) if plan.blocks == 1 => {
                run_alone(label, &ticket, &plan, &job);
                return Ok(ticket);
            }
            Ok(ref ticket) => ticket.clone(),
            Err(ref admission) => admission.ticket.clone(),
        };

        let task: Arc<Task<dyn Job + '_>> = Arc::new(Task::new(label, ticket, blockers, plan, job));
        // SAFETY: this only erases a lifetime. A job's type may name one, but the job borrows
        // nothing unless its caller waits for it.
        let task = unsafe { mem::transmute::<Arc<Task<dyn Job + '_>>, SharedTask>(task) };
        match turn {
            Ok(ticket) => {
                // SAFETY: only the whole instance of a pool lets its caller help.
                unsafe { instance.queue.run_with_caller(&task) };
                Ok(ticket)
            }
            Err(admission) if is_held => Ok(admission.hold(task)),
            Err(admission) => Ok(admission.enqueue(task)),
        }
    }

    /// The tickets among `after` that a task will have to wait for once it has the turn.
    ///
    /// This call itself waits for the work of other back ends, which cannot start a task here.
    fn blockers(&self, after: &[Ticket]) -> Result<Tickets> {
        let mut blockers = Tickets::new();
        for ticket in after {
            if ticket.is_finished() {
                continue;
            }
            match ticket.queue::<TaskQueue>() {
                // The order of the queue already puts the task behind its own earlier work.
                Some(queue) if std::ptr::eq(queue, &*self.queue) => {}
                Some(queue) if queue.process.is_current() => {
                    queue.start_through(ticket.number(), Help::No);
                    blockers.push(ticket.clone());
                }
                // This is another back end's work, or work that a parent process left unfinished.
                // Waiting for the latter gives an error.
                _ => ticket.wait()?,
            }
        }
        Ok(blockers)
    }

    /// Plans the writing of `count` pieces of `bytes` bytes each.
    fn plan_transfer(&self, count: usize, bytes: usize) -> Plan {
        // Moving four bytes counts as one operation.
        let cost = u32::try_from(bytes.div_ceil(4)).unwrap_or(u32::MAX);
        Plan::new(count, Some(cost), self.concurrency())
    }

    /// Queues a job that does nothing but note the time at which it runs.
    fn read_clock(&self, after: &[Ticket]) -> Result<(Ticket, Arc<Clock>)> {
        let clock = Arc::new(Clock::default());
        let ticket = self.submit("event", after, Plan::new(1, None, 1), clock.clone())?;
        Ok((ticket, clock))
    }

    /// Leaves the rest of this instance's drop to a new thread.
    fn drop_on_another_thread(&mut self) {
        let mut rest = Self::new(self.queue.clone(), self.pool.clone(), self.process);
        rest.host_tasks = mem::take(&mut self.host_tasks);
        // If no thread starts, the closure is dropped here. `rest` must then leak, or its drop
        // would come back to this function.
        let rest = ManuallyDrop::new(rest);
        let _ = std::thread::Builder::new().spawn(move || drop(ManuallyDrop::into_inner(rest)));
    }
}

/// Whether the thread that launches a job may run it too.
#[inline]
fn this_thread_suits(needs: Needs) -> bool {
    // A panicking thread may be in its panic hook, where a fault would abort the process.
    needs.code != Code::HostFromRayon && !std::thread::panicking()
}

impl Drop for Instance {
    fn drop(&mut self) {
        if !self.process.is_current() {
            // The work, its faults and the threads are the parent's. Leaking a reference keeps the
            // pool from ever trying to join threads that do not exist here.
            mem::forget(self.pool.clone());
            return;
        }
        if fault::is_inside_kernel() {
            // The queued work may need this very thread, so waiting for it here could deadlock.
            self.drop_on_another_thread();
            return;
        }
        self.queue.drain();
        self.queue.close();
        // No later call can return the faults that nobody has seen, so they are printed.
        self.queue.timeline().print_uncollected();
    }
}

impl Queue for Instance {
    fn name(&self) -> &'static str {
        "Threads"
    }

    fn track(&self) -> Track {
        self.queue.track
    }

    fn concurrency(&self) -> usize {
        self.queue.workers.len()
    }

    fn preferred_layout(&self) -> Layout {
        Layout::Right
    }

    fn memory(&self) -> &'static dyn Memory {
        &HostMemory
    }

    fn pinned_memory(&self) -> &'static dyn Memory {
        &HostMemory
    }

    fn reaches(&self, location: Location) -> bool {
        location.is_on_host()
    }

    unsafe fn copy(
        &self,
        after: &[Ticket],
        _: Accesses<'_>,
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) || !self.reaches(from.location) {
            return Ok(None);
        }
        // SAFETY: the caller promises that both sides are the copy's until its ticket finishes, and
        // both are host memory. The plan covers exactly the walk's pieces.
        let job = unsafe { CopyJob::new(to.data, from.data, walk) };
        let (pieces, piece_bytes) = walk.pieces();
        let plan = self.plan_transfer(pieces, piece_bytes);
        let ticket = self.submit("deep_copy", after, plan, job)?;
        Ok(Some(ticket))
    }

    unsafe fn fill(
        &self,
        after: &[Ticket],
        _: Accesses<'_>,
        to: Address,
        element: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) {
            return Ok(None);
        }
        let ticket = if walk.fills_a_block() {
            let plan = self.plan_transfer(walk.runs(), element.len());
            // SAFETY: the caller promises that the destination is the fill's until its ticket
            // finishes. It has no gaps, so the planned elements are exactly the walk's.
            let job = unsafe { FillJob::new(to.data, element) };
            self.submit("fill", after, plan, job)?
        } else {
            // A destination with gaps is filled by a copy whose source never moves.
            let (pieces, piece_bytes) = walk.pieces();
            let plan = self.plan_transfer(pieces, piece_bytes);
            // SAFETY: the caller's promise is as above, and the plan covers the walk's pieces.
            let job = unsafe { CopyJob::repeating(to.data, element, walk) };
            self.submit("fill", after, plan, job)?
        };
        Ok(Some(ticket))
    }

    unsafe fn sort_by_digit(
        &self,
        after: &[Ticket],
        _: Accesses<'_>,
        pass: &RadixPass,
    ) -> Result<Ticket> {
        // Each block has a row in the table of digits, so few blocks are best.
        let plan = Plan::new(pass.len, Some(4), self.concurrency()).coarse();
        // SAFETY: the caller promises that the arrays are the pass's until its ticket finishes.
        // Both jobs get the same plan, and the queue runs them in order.
        let (count_job, move_job) = unsafe { DigitTable::jobs(pass, plan.blocks) };
        self.submit("sort", after, plan, count_job)?;
        self.submit("sort", &[], plan, move_job)
    }

    fn follow(&self, ticket: &Ticket) -> Result<()> {
        // Any job behind the ticket keeps later work behind it too, and this is the smallest.
        self.read_clock(std::slice::from_ref(ticket))?;
        Ok(())
    }

    fn last_work(&self) -> Result<Option<Ticket>> {
        Ok(self.in_this_process()?.queue.last_work())
    }

    fn host_tasks(&self) -> &HostTasks {
        &self.host_tasks
    }

    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)> {
        let (ticket, clock) = self.read_clock(&[])?;
        Ok((ticket, clock))
    }

    fn fence(&self) -> Result<()> {
        let queue = &self.in_this_process()?.queue;
        start_other_batches(&**queue);
        queue.drain();
        queue.timeline().report()
    }

    fn open_batch(&self) -> Option<Arc<dyn Holder>> {
        // A child after `fork` runs its work on a successor, which holds none.
        if !self.process.is_current() {
            return None;
        }
        self.queue.open_batch();
        Some(self.queue.clone())
    }

    fn batch_counts(&self) -> BatchCounts {
        self.queue.batch_counts()
    }

    fn hold(&self) -> Result<Box<dyn Send>> {
        let gate = Gate(TaskQueue::new(Vec::new(), false).admit(None).0.ticket);
        self.follow(&gate.0)?;
        Ok(Box::new(gate))
    }
}

/// A ticket that finishes only when it is dropped. It is the only work of a queue with no workers.
struct Gate(Ticket);

impl Drop for Gate {
    fn drop(&mut self) {
        let queue = TaskQueue::of(&self.0);
        queue.finish(&self.0);
        queue.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    /// Each block waits until all the others, and the test itself, have reached the barrier.
    struct Meet(Arc<Barrier>);

    impl Job for Meet {
        unsafe fn run(&self, _: usize, _: Range<usize>) {
            self.0.wait();
        }
    }

    #[test]
    fn parts_and_their_caller_all_run_at_once() {
        let whole = Instance::whole(Pool::new(4, None).unwrap());
        let parts = [whole.part(0..3), whole.part(3..4)];
        let everyone = Arc::new(Barrier::new(5));
        let tickets = parts.each_ref().map(|part| {
            let plan = Plan::new(part.concurrency(), None, part.concurrency());
            part.submit("meet", &[], plan, Meet(everyone.clone()))
                .unwrap()
        });
        assert!(!tickets.iter().any(Ticket::is_finished));
        everyone.wait();
        drop(parts);
        assert!(tickets.iter().all(Ticket::is_finished));
    }
}
