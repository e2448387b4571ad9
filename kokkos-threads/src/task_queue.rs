//! An in-order queue of tasks.
//!
//! One piece of work at a time has the queue's *turn*. It keeps the turn while it waits for other queues
//! and while it runs. No thread ever holds the locks of two queues.

use crate::sync::{AtomicU64, Condvar, Mutex, MutexGuard};
use crate::task::SharedTask;
use crate::worker::{Worker, wake};
use crate::{runner, spin, topology};
use crossbeam::utils::CachePadded;
use kokkos_core::Result;
use kokkos_core::backend::{Issuer, Progress, Ticket, Timeline};
use kokkos_core::fork::Process;
use kokkos_core::observe::Track;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) struct TaskQueue {
    timeline: CachePadded<Timeline>,
    pub(crate) track: Track,
    /// Where its work runs.
    pub(crate) process: Process,
    pub(crate) workers: Vec<Arc<Worker>>,
    /// For each share: the running task's number above [`CURSOR_BITS`], and its claimed blocks below.
    /// The number makes old values count as zero, and keeps latecomers to old tasks from claiming.
    cursors: Vec<CachePadded<AtomicU64>>,
    state: Mutex<State>,
    advanced: Condvar,
    /// Workers may finish a task, and so pass the turn on, while its caller is still inviting others.
    express_sender: CachePadded<Mutex<()>>,
}

const CURSOR_BITS: u32 = 10;

#[derive(Default)]
struct State {
    /// Present until the instance is dropped.
    issuer: Option<Issuer>,
    turn_is_taken: bool,
    queued: VecDeque<SharedTask>,
    /// Tasks of other queues, each waiting for the work with this number.
    dependants: Vec<(u64, SharedTask)>,
}

/// A new ticket, and the lock that keeps its place in the queue.
pub(crate) struct Admission<'a> {
    pub(crate) ticket: Ticket,
    state: MutexGuard<'a, State>,
}

impl Admission<'_> {
    /// Takes the turn for work that the caller runs, if the queue is idle.
    pub(crate) fn take_turn(mut self) -> Result<Ticket, Self> {
        if self.state.turn_is_taken {
            return Err(self);
        }
        self.state.turn_is_taken = true;
        Ok(self.ticket)
    }

    pub(crate) fn enqueue(mut self, task: SharedTask) -> Ticket {
        if std::mem::replace(&mut self.state.turn_is_taken, true) {
            self.state.queued.push_back(task);
        } else {
            drop(self.state);
            start_when_ready(task);
        }
        self.ticket
    }
}

impl TaskQueue {
    pub(crate) fn new(workers: Vec<Arc<Worker>>) -> Arc<Self> {
        let cursors = workers.iter().map(|_| CachePadded::default()).collect();
        let queue = Self {
            timeline: CachePadded::default(),
            track: Track::new("Threads instance"),
            process: Process::current(),
            workers,
            cursors,
            state: Mutex::default(),
            advanced: Condvar::new(),
            express_sender: CachePadded::default(),
        };
        let queue = Arc::new(queue);
        queue.state.lock().issuer = Some(Issuer::new(queue.clone()));
        queue
    }

    /// The queue of a ticket that one issued.
    pub(crate) fn of(ticket: &Ticket) -> &Self {
        ticket.queue().expect("a queue issued this ticket")
    }

    /// Waits for room in the queue, and takes the next place.
    pub(crate) fn admit(&self) -> Admission<'_> {
        let mut state = self.state.lock();
        loop {
            let issuer = state
                .issuer
                .as_mut()
                .expect("only a live instance queues work");
            if issuer.obstacle().is_none() {
                return Admission {
                    ticket: issuer.issue(),
                    state,
                };
            }
            self.advanced.wait(&mut state);
        }
    }

    /// Waits for all the work queued so far.
    pub(crate) fn drain(&self) {
        let issued = self.state.lock().issuer.as_ref().map_or(0, Issuer::issued);
        self.wait_for(issued);
    }

    pub(crate) fn last_work(&self) -> Option<Ticket> {
        self.state.lock().issuer.as_ref()?.unfinished()
    }

    /// Ends the cycle between the queue and its issuer.
    pub(crate) fn close(&self) {
        self.state.lock().issuer = None;
    }

    pub(crate) fn wait_for(&self, number: u64) {
        let finished = || self.timeline.finished() >= number;
        if spin::briefly(|| finished().then_some(())).is_none() {
            self.advanced
                .wait_while(&mut self.state.lock(), |_| !finished());
        }
    }

    /// Claims the next of `blocks`, which are one share of task `number`.
    pub(crate) fn claim(&self, number: u64, share: usize, blocks: Range<usize>) -> Option<usize> {
        let base = number << CURSOR_BITS;
        let next = |cursor: u64| {
            (cursor.max(base) - base < blocks.len() as u64).then(|| cursor.max(base) + 1)
        };
        let cursor = self.cursors[share]
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, next)
            .ok()?;
        Some(blocks.start + (cursor.max(base) - base) as usize)
    }

    /// Ends the turn of `ticket`, and starts what was waiting for it.
    pub(crate) fn finish(&self, ticket: &Ticket) {
        let mut ready = SmallVec::<[SharedTask; 4]>::new();
        {
            let mut state = self.state.lock();
            ready.extend(state.queued.pop_front());
            state.turn_is_taken = !ready.is_empty();
            let released = state
                .dependants
                .extract_if(.., |(awaited, _)| *awaited <= ticket.number());
            ready.extend(released.map(|(_, task)| task));
            self.timeline.advance(ticket.number());
        }
        self.advanced.notify_all();
        ready.into_iter().for_each(start_when_ready);
    }

    /// The position in the workers of the worker that shares this thread's CPU.
    fn worker_on_this_cpu(&self) -> Option<usize> {
        let cpu = topology::current_cpu()?;
        self.workers
            .iter()
            .position(|worker| worker.cpu == Some(cpu))
    }

    /// One member of the workers for each share. With some to spare, it passes over the busy ones and the
    /// one in `avoid`. Otherwise a share always goes to the same worker, whose cache has its data.
    fn choose(&self, shares: usize, avoid: Option<usize>) -> SmallVec<[&Worker; 64]> {
        let mut spare = self.workers.len() - shares;
        let wanted = self.workers.iter().enumerate().filter(|&(seat, worker)| {
            let passed_over = spare > 0 && (Some(seat) == avoid || worker.is_busy());
            spare -= usize::from(passed_over);
            !passed_over
        });
        wanted.map(|(_, worker)| &**worker).take(shares).collect()
    }

    /// Runs `task`, which has the turn, with this thread in the place of one worker.
    ///
    /// # Safety
    /// This is the queue of the pool's whole instance.
    pub(crate) unsafe fn run_with_caller(&self, task: &SharedTask) {
        let chosen = self.choose(task.plan.shares, None);
        let cpu = topology::current_cpu();
        let own = chosen
            .iter()
            .position(|worker| worker.cpu.is_some() && worker.cpu == cpu)
            .unwrap_or(0);
        // Counting the references first keeps that cache line here until the workers have the task.
        let mut copies: SmallVec<[SharedTask; 64]> =
            (1..chosen.len()).map(|_| task.clone()).collect();
        let others = || chosen.iter().enumerate().filter(|&(share, _)| share != own);
        let sending = self.express_sender.lock();
        for ((share, worker), copy) in others().zip(copies.drain(..)) {
            // SAFETY: the caller's promise, and the lock.
            unsafe { worker.invite_express(copy, share) };
        }
        drop(sending);
        wake(others().map(|(_, worker)| *worker));
        if task.work(own) {
            task.finish();
        }
        self.wait_for(task.ticket.number());
    }
}

/// Hands `task`, which has its queue's turn, to the workers, or to the queue that it still waits for.
fn start_when_ready(task: SharedTask) {
    for blocker in task
        .blockers
        .iter()
        .filter(|blocker| !blocker.is_finished())
    {
        let mut state = TaskQueue::of(blocker).state.lock();
        if !blocker.is_finished() {
            task.laps.start_waiting();
            state.dependants.push((blocker.number(), task.clone()));
            return;
        }
    }
    task.laps.stop_waiting();
    let queue = task.queue();
    // A host thread goes on running, so its CPU is best left to it. A worker is about to be free.
    let avoid = queue.worker_on_this_cpu().filter(|_| !runner::is_worker());
    let chosen = queue.choose(task.plan.shares, avoid);
    for (share, worker) in chosen.iter().enumerate() {
        worker.invite(task.clone(), share, share == 0);
    }
    wake(chosen.into_iter());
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
        if !self.poll(number)? {
            self.wait_for(number);
        }
        Ok(())
    }
}
