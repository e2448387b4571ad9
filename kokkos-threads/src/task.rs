//! One queued job, and how several threads complete it together.
//!
//! # Protocol
//!
//! A thread claims blocks from the queue's cursors and runs them. Whenever it has exhausted a
//! share, it subtracts the number that it ran from `remaining`. The thread that brings `remaining`
//! to zero concludes the job and finishes the ticket. The others simply leave.
//!
//! The subtraction is `AcqRel`: each thread releases its own writes, and acquires those of the
//! threads before it. So the last thread has seen the writes of every block, and publishes them all
//! when it advances the timeline.
//!
//! For example, take two shares of three blocks, and threads P and Q.
//!
//! 1. P runs all three blocks of share 0, and leaves `remaining` at 3.
//! 2. Q is slow, and has claimed only the first block of share 1. So P claims and runs the other
//!    two, and leaves `remaining` at 1. There is nothing more to claim, and P leaves.
//! 3. Q completes its block, brings `remaining` to 0, and finishes the task.
//!
//! After a fault, blocks are still claimed and counted, but not run. A task that has failed
//! therefore ends in the same way as any other.

use crate::job::Job;
use crate::laps::Laps;
use crate::needs::Needs;
use crate::plan::Plan;
use crate::sync::{AtomicBool, AtomicUsize};
use crate::task_queue::TaskQueue;
use crossbeam::utils::CachePadded;
use kokkos_core::backend::{Ticket, Tickets};
use kokkos_core::fault::Fault;
use kokkos_core::observe::Activity;
use smallvec::SmallVec;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

pub(crate) type SharedTask = Arc<Task<dyn Job>>;

pub(crate) struct Task<J: ?Sized> {
    pub(crate) ticket: Ticket,
    /// The work on other queues that it must follow, and that was unfinished at its launch.
    pub(crate) blockers: Tickets,
    pub(crate) plan: Plan,
    pub(crate) needs: Needs,
    pub(crate) laps: Laps,
    /// The launch's label in UTF-8, for a fault. A usual one fits without another allocation.
    label: SmallVec<[u8; 48]>,
    failed: AtomicBool,
    /// The first failure. It becomes the ticket's only when the job is concluded.
    fault: OnceLock<Fault>,
    /// How many blocks have not been counted as complete.
    remaining: CachePadded<AtomicUsize>,
    job: J,
}

impl<J: Job> Task<J> {
    #[inline]
    pub(crate) fn new(label: &str, ticket: Ticket, blockers: Tickets, plan: Plan, job: J) -> Self {
        let label = SmallVec::from(label.as_bytes());
        let remaining = CachePadded::new(AtomicUsize::new(plan.blocks));
        let laps = Laps::new(TaskQueue::of(&ticket).track);
        let needs = job.needs();
        Self {
            ticket,
            blockers,
            plan,
            needs,
            laps,
            label,
            failed: AtomicBool::new(false),
            fault: OnceLock::new(),
            remaining,
            job,
        }
    }

    /// The task that runs a group of others. `ticket` is that of the last.
    pub(crate) fn of_group(ticket: Ticket, activity: Option<Activity>, plan: Plan, job: J) -> Self {
        let laps = Laps::of(TaskQueue::of(&ticket).track, || activity);
        Self {
            laps,
            ..Self::new("batch", ticket, Tickets::new(), plan, job)
        }
    }
}

impl Task<dyn Job> {
    pub(crate) fn queue(&self) -> &TaskQueue {
        TaskQueue::of(&self.ticket)
    }

    /// Runs the blocks of `own_share`, and then whatever other threads have not claimed.
    ///
    /// If it returns `true`, this thread completed the last block and must call
    /// [`finish`](Self::finish).
    pub(crate) fn work(&self, own_share: usize) -> bool {
        self.needs.with_stack(|| self.run_blocks(own_share))
    }

    fn run_blocks(&self, own_share: usize) -> bool {
        let queue = self.queue();
        let plan = &self.plan;
        self.laps.start_working();
        // Each thread goes round from its own share, so that helpers spread over different cursors.
        for share in (own_share..plan.shares).chain(0..own_share) {
            let mut completed = 0;
            while let Some(block) = queue.claim(self.ticket.number(), share, plan.share(share)) {
                // SAFETY: the task has started, and `claim` gives each block to one thread.
                self.guarded(&mut |job| unsafe { job.run(block, plan.block(block)) });
                completed += 1;
            }
            // All threads contend for this counter, so it is touched once a share, not once a
            // block.
            if completed > 0 {
                // SAFETY: the task cannot finish before these blocks are counted.
                unsafe { self.flush() };
                let remaining_before = self.remaining.fetch_sub(completed, Ordering::AcqRel);
                if remaining_before == completed {
                    return true;
                }
            }
        }
        false
    }

    /// Concludes the job, finishes the ticket and passes the queue's turn on.
    pub(crate) fn finish(&self) {
        // SAFETY: every block has been counted.
        self.needs.with_stack(|| unsafe { self.conclude() });
        self.laps.stop_working();
        self.queue().finish(&self.ticket);
    }

    /// Concludes the job unless it has failed, and gives the ticket its fault.
    ///
    /// # Safety
    /// Every block has been run or skipped, the job still has the turn, and this is called once.
    pub(crate) unsafe fn conclude(&self) {
        // SAFETY: the caller's promise. If a block has failed, `guarded` skips this call.
        self.guarded(&mut |job| unsafe { job.conclude() });
        if let Some(fault) = self.fault.get() {
            self.ticket.fail(fault.clone());
        }
    }

    /// # Safety
    /// As for [`Job::flush`].
    pub(crate) unsafe fn flush(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.job.flush() }
    }

    /// Shows `code` the job unless the task has already failed, and keeps the first failure.
    pub(crate) fn guarded(&self, code: &mut dyn FnMut(&dyn Job)) {
        // `Relaxed` is enough. A thread that misses the flag only runs a block in vain, and the one
        // that concludes the job has synchronised with all the others through `remaining`.
        if self.failed.load(Ordering::Relaxed) {
            return;
        }
        if let Err(cause) = self.needs.catch(&mut || code(&self.job)) {
            let had_failed = self.failed.swap(true, Ordering::Relaxed);
            if !had_failed {
                let label = String::from_utf8_lossy(&self.label);
                self.fault.get_or_init(|| Fault::new(&label, cause));
            }
        }
    }

    /// The job, while the task has not started.
    pub(crate) fn job_mut(&mut self) -> &mut dyn Job {
        &mut self.job
    }
}

/// Runs a job of one block on this thread, which has the queue's turn, and finishes its ticket.
///
/// No other thread takes part, so this needs no [`Task`] and allocates nothing.
pub(crate) fn run_alone(label: &str, ticket: &Ticket, plan: &Plan, job: &dyn Job) {
    let queue = TaskQueue::of(ticket);
    let laps = Laps::new(queue.track);
    laps.start_working();
    let needs = job.needs();
    // SAFETY: the job has the turn, and its only block runs once, before the conclusion.
    let mut whole_job = || unsafe {
        job.run(0, plan.block(0));
        job.conclude();
    };
    let outcome = needs.with_stack(|| needs.catch(&mut whole_job));
    if let Err(cause) = outcome {
        ticket.fail(Fault::new(label, cause));
    }
    laps.stop_working();
    queue.finish(ticket);
}
