//! What a handle owns: a queue, and the pool that serves it.

use crate::job::{Clock, CopyJob, DigitTable, FillJob, Job, Workspace};
use crate::needs::{Code, Needs};
use crate::plan::Plan;
use crate::pool::Pool;
use crate::simd::Simd;
use crate::task::{SharedTask, Task, run_alone};
use crate::task_queue::TaskQueue;
use kokkos_core::backend::{
    Address, HostMemory, Location, Memory, Progress, Queue, Stamp, Ticket, Tickets,
};
use kokkos_core::backend::{HostTasks, RadixPass, Walk};
use kokkos_core::fork::Process;
use kokkos_core::observe::Track;
use kokkos_core::{Layout, Result, fault};
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) struct Instance {
    queue: Arc<TaskQueue>,
    pool: Arc<Pool>,
    /// Whether a call may run its own work. On a part it may not, or parts would not overlap.
    caller_helps: bool,
    host_tasks: HostTasks,
    pub(crate) workspace: Workspace,
    /// The one that has the pool's threads.
    process: Process,
    /// What does this instance's work in a child after `fork`, on new threads.
    successor: OnceLock<Box<Self>>,
}

impl Instance {
    fn new(queue: Arc<TaskQueue>, pool: Arc<Pool>, caller_helps: bool, process: Process) -> Self {
        Self {
            queue,
            pool,
            caller_helps,
            host_tasks: HostTasks::default(),
            workspace: Workspace::default(),
            process,
            successor: OnceLock::new(),
        }
    }

    pub(crate) fn whole(pool: Arc<Pool>) -> Self {
        Self::new(
            TaskQueue::new(pool.workers.clone()),
            pool,
            true,
            Process::current(),
        )
    }

    pub(crate) fn part(&self, threads: Range<usize>) -> Self {
        Self::new(
            TaskQueue::new(self.queue.workers[threads].to_vec()),
            self.pool.clone(),
            false,
            self.process,
        )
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
            return successor.in_this_process();
        }
        let mut successor = Self::whole(Pool::new(self.concurrency(), None)?);
        successor.caller_helps = self.caller_helps;
        Ok(self.successor.get_or_init(|| Box::new(successor)))
    }

    pub(crate) fn simd(&self) -> Simd {
        self.pool.simd
    }

    /// Queues `job` behind `after`, or runs it now. On an error it has not been queued.
    pub(crate) fn submit(
        &self,
        label: &str,
        after: &[Ticket],
        plan: Plan,
        job: impl Job,
    ) -> Result<Ticket> {
        let instance = self.in_this_process()?;
        let blockers = instance.blockers(after)?;
        let caller_helps =
            instance.caller_helps && blockers.is_empty() && this_thread_suits(job.needs());
        let admission = instance.queue.admit();
        let turn = if caller_helps {
            admission.take_turn()
        } else {
            Err(admission)
        };
        let ticket = match &turn {
            Ok(ticket) if plan.blocks == 1 => {
                run_alone(label, ticket, &plan, &job);
                return Ok(ticket.clone());
            }
            Ok(ticket) => ticket.clone(),
            Err(admission) => admission.ticket.clone(),
        };
        let task: Arc<Task<dyn Job + '_>> = Arc::new(Task::new(label, ticket, blockers, plan, job));
        // SAFETY: a job's type may name a lifetime, but it borrows nothing unless its caller waits for it.
        let task = unsafe { std::mem::transmute::<Arc<Task<dyn Job + '_>>, SharedTask>(task) };
        Ok(match turn {
            Ok(ticket) => {
                // SAFETY: only the whole instance lets its caller help.
                unsafe { instance.queue.run_with_caller(&task) };
                ticket
            }
            Err(admission) => admission.enqueue(task),
        })
    }

    /// Keeps the unfinished work of other queues, and waits here for that of other back ends. Work that a parent
    /// process left unfinished is an error.
    fn blockers(&self, after: &[Ticket]) -> Result<Tickets> {
        let mut blockers = Tickets::new();
        for ticket in after.iter().filter(|ticket| !ticket.is_finished()) {
            match ticket.queue::<TaskQueue>() {
                Some(queue) if std::ptr::eq(queue, &*self.queue) => {}
                Some(queue) if queue.process.is_current() => blockers.push(ticket.clone()),
                _ => ticket.wait()?,
            }
        }
        Ok(blockers)
    }

    /// Plans the writing of `count` elements of `size` bytes.
    fn plan_transfer(&self, (count, size): (usize, usize)) -> Plan {
        Plan::new(
            count,
            Some(u32::try_from(size.div_ceil(4)).unwrap_or(u32::MAX)),
            self.concurrency(),
        )
    }

    fn read_clock(&self, after: &[Ticket]) -> Result<(Ticket, Arc<Clock>)> {
        let clock = Arc::new(Clock::default());
        Ok((
            self.submit("event", after, Plan::new(1, None, 1), clock.clone())?,
            clock,
        ))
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
            // The work, its faults and the threads are the parent's. The pool must never try to join those.
            mem::forget(self.pool.clone());
            return;
        }
        if fault::is_inside_kernel() {
            // The work may need this very thread, so another one waits for it. If none starts, the rest leaks.
            let mut rest = Self::new(
                self.queue.clone(),
                self.pool.clone(),
                self.caller_helps,
                self.process,
            );
            rest.host_tasks = mem::take(&mut self.host_tasks);
            let rest = ManuallyDrop::new(rest);
            let _ = std::thread::Builder::new().spawn(move || drop(ManuallyDrop::into_inner(rest)));
            return;
        }
        self.queue.drain();
        self.queue.close();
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
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) || !self.reaches(from.location) {
            return Ok(None);
        }
        // SAFETY: the caller's promise, and the plan covers the walk.
        let job = unsafe { CopyJob::new(to.data, from.data, walk) };
        self.submit("deep_copy", after, self.plan_transfer(walk.pieces()), job)
            .map(Some)
    }

    unsafe fn fill(
        &self,
        after: &[Ticket],
        to: Address,
        element: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) {
            return Ok(None);
        }
        // SAFETY: the caller's promise, and each plan covers the walk.
        let ticket = unsafe {
            match walk.fills_a_block() {
                true => self.submit(
                    "fill",
                    after,
                    self.plan_transfer((walk.runs(), element.len())),
                    FillJob::new(to.data, element),
                ),
                false => self.submit(
                    "fill",
                    after,
                    self.plan_transfer(walk.pieces()),
                    CopyJob::repeating(to.data, element, walk),
                ),
            }
        };
        ticket.map(Some)
    }

    unsafe fn sort_by_digit(&self, after: &[Ticket], pass: &RadixPass) -> Result<Ticket> {
        let plan = Plan::new(pass.len, Some(4), self.concurrency()).coarse();
        // SAFETY: the caller's promise, and a queue runs its jobs in order.
        let (count, deal) = unsafe { DigitTable::jobs(pass, plan.blocks) };
        self.submit("sort", after, plan, count)?;
        self.submit("sort", &[], plan, deal)
    }

    fn follow(&self, ticket: &Ticket) -> Result<()> {
        self.read_clock(std::slice::from_ref(ticket)).map(drop)
    }

    fn last_work(&self) -> Result<Option<Ticket>> {
        Ok(self.in_this_process()?.queue.last_work())
    }

    fn host_tasks(&self) -> &HostTasks {
        &self.host_tasks
    }

    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)> {
        self.read_clock(&[])
            .map(|(ticket, clock)| (ticket, clock as _))
    }

    fn fence(&self) -> Result<()> {
        let queue = &self.in_this_process()?.queue;
        queue.drain();
        queue.timeline().report()
    }

    fn hold(&self) -> Result<Box<dyn Send>> {
        let gate = Gate(TaskQueue::new(Vec::new()).admit().ticket);
        self.follow(&gate.0)?;
        Ok(Box::new(gate))
    }
}

/// The only work of a queue with no workers. It finishes when it is dropped.
struct Gate(Ticket);

impl Drop for Gate {
    fn drop(&mut self) {
        TaskQueue::of(&self.0).finish(&self.0);
        TaskQueue::of(&self.0).close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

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
