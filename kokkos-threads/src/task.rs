//! One queued job, and how threads share it.
//!
//! Memory ordering: each thread subtracts the blocks that it ran from `remaining` (`AcqRel`), so the one
//! that reaches zero has seen all their writes, and publishes them when it advances the timeline.

use crate::job::Job;
use crate::laps::Laps;
use crate::needs::Needs;
use crate::plan::Plan;
use crate::sync::{AtomicBool, AtomicUsize};
use crate::task_queue::TaskQueue;
use crossbeam::utils::CachePadded;
use kokkos_core::backend::{Ticket, Tickets};
use kokkos_core::fault::{Cause, Fault};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) type SharedTask = Arc<Task<dyn Job>>;

pub(crate) struct Task<J: ?Sized> {
    pub(crate) ticket: Ticket,
    /// Unfinished work on other queues that it must follow.
    pub(crate) blockers: Tickets,
    pub(crate) plan: Plan,
    pub(crate) needs: Needs,
    pub(crate) laps: Laps,
    label: SmallVec<[u8; 48]>,
    failed: AtomicBool,
    remaining: CachePadded<AtomicUsize>,
    job: J,
}

impl<J: Job> Task<J> {
    #[inline]
    pub(crate) fn new(label: &str, ticket: Ticket, blockers: Tickets, plan: Plan, job: J) -> Self {
        let (label, remaining) = (
            label.as_bytes().into(),
            AtomicUsize::new(plan.blocks).into(),
        );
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
            remaining,
            job,
        }
    }
}

impl Task<dyn Job> {
    pub(crate) fn queue(&self) -> &TaskQueue {
        TaskQueue::of(&self.ticket)
    }

    /// Runs the blocks of `share`, then whatever other threads have not claimed. If it returns `true`,
    /// this thread ran the last one and must call [`finish`](Self::finish).
    pub(crate) fn work(&self, share: usize) -> bool {
        self.needs.with_stack(|| self.run_blocks(share))
    }

    fn run_blocks(&self, share: usize) -> bool {
        let queue = self.queue();
        let plan = &self.plan;
        self.laps.start_working();
        for share in (share..plan.shares).chain(0..share) {
            let mut ran = 0;
            while let Some(block) = queue.claim(self.ticket.number(), share, plan.share(share)) {
                // SAFETY: the task has started, and `claim` gives each block to one thread.
                self.guarded(&mut || unsafe { self.job.run(block, plan.block(block)) });
                ran += 1;
            }
            if ran > 0 && self.remaining.fetch_sub(ran, Ordering::AcqRel) == ran {
                return true;
            }
        }
        false
    }

    pub(crate) fn finish(&self) {
        // SAFETY: every block has run, or `guarded` skips this too.
        self.needs
            .with_stack(|| self.guarded(&mut || unsafe { self.job.conclude() }));
        self.laps.stop_working();
        self.queue().finish(&self.ticket);
    }

    /// Runs `code` unless the task has already failed, and records the first failure.
    fn guarded(&self, code: &mut dyn FnMut()) {
        if !self.failed.load(Ordering::Relaxed)
            && let Err(cause) = self.needs.catch(code)
            && !self.failed.swap(true, Ordering::Relaxed)
        {
            fail(&self.ticket, &String::from_utf8_lossy(&self.label), cause);
        }
    }
}

/// Runs a job of one block on this thread, which has the queue's turn. This allocates nothing.
pub(crate) fn run_alone(label: &str, ticket: &Ticket, plan: &Plan, job: &dyn Job) {
    let queue = TaskQueue::of(ticket);
    let laps = Laps::new(queue.track);
    laps.start_working();
    let needs = job.needs();
    // SAFETY: the turn has come, and the only block runs once, before the conclusion.
    let mut whole_job = || unsafe {
        job.run(0, plan.block(0));
        job.conclude();
    };
    let outcome = needs.with_stack(|| needs.catch(&mut whole_job));
    if let Err(cause) = outcome {
        fail(ticket, label, cause);
    }
    laps.stop_working();
    queue.finish(ticket);
}

#[cold]
fn fail(ticket: &Ticket, label: &str, cause: Cause) {
    ticket.fail(Fault::new(label, cause));
}
