//! The in-order queue of one instance.
//!
//! # The turn
//!
//! One piece of work at a time has the queue's *turn*, in the order of the tickets. It keeps the
//! turn while it waits for other queues and while it runs. No thread is in charge of the queue:
//! whichever thread finishes a task also starts the next.
//!
//! A task that has the turn may still have *blockers*, which are unfinished work on other queues.
//! It is then put among the `dependants` of the first blocker's queue. When that blocker finishes,
//! the task looks at its blockers again. No thread ever holds the locks of two queues.
//!
//! For example, let task A1 be running on queue A. Queue B gets B1, which reads what A1 writes, and
//! then B2.
//!
//! 1. B is idle, so B1 takes its turn. B1 finds A1 unfinished, and joins A's dependants.
//! 2. B's turn is taken, so B2 is queued. B's workers remain free for other queues.
//! 3. The thread that finishes A1 takes B1 from A's dependants, and invites B's workers to it.
//! 4. The thread that finishes B1 passes the turn to B2, and invites the workers again.
//!
//! # Claiming blocks
//!
//! Each share of the running task has a *cursor*, which counts the blocks that have been claimed
//! from it. The cursors belong to the queue, so a task need not allocate or reset any. Instead, a
//! cursor has the number of the task in its high bits, above the count.
//!
//! For example, let task 5 have the blocks `8..12` in some share, and write a cursor as
//! (task, count).
//!
//! - The cursor is still (4, 3) from the task before. That is below (5, 0), so it means that
//!   nothing has been claimed. The first thread sets it to (5, 1), and runs block 8.
//! - At (5, 4), all four blocks have been claimed.
//! - A worker with a stale invitation to task 4 may still come by. To it, (5, 1) is a count of
//!   1,025 from (4, 0). No share has that many blocks, so it claims nothing.

mod holding;

pub(crate) use holding::Help;

use crate::batch::{Group, Offer, Pause};
use crate::sync::{AtomicU64, AtomicUsize, Condvar, Mutex, MutexGuard};
use crate::task::SharedTask;
use crate::worker::{Worker, wake};
use crate::{runner, spin, topology};
use crossbeam::utils::CachePadded;
use holding::NOTHING_HELD;
use kokkos_core::Result;
use kokkos_core::backend::{Issuer, Progress, Ticket, Timeline};
use kokkos_core::fork::Process;
use kokkos_core::observe::Track;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// How many low bits of a cursor hold the count. A share must have fewer blocks than they can
/// count.
const CURSOR_BITS: u32 = 10;

pub(crate) struct TaskQueue {
    /// How far the work has got. Waiting threads poll this, so it has cache lines of its own.
    timeline: CachePadded<Timeline>,
    pub(crate) track: Track,
    /// The process in which its workers run. A child after `fork` has the queue but not the
    /// workers.
    pub(crate) process: Process,
    /// The workers that it invites. Other queues may invite them too.
    pub(crate) workers: Vec<Arc<Worker>>,
    /// Whether a launching thread may run the work itself. On a part it may not: the launch would
    /// return only when it is done, so the work of two parts could never overlap.
    pub(crate) caller_helps: bool,
    /// How many batches are open. It changes only under the lock.
    open_batches: AtomicUsize,
    /// The number of the first work that is held. It changes only under the lock.
    first_held: AtomicU64,
    pub(crate) pause: Pause,
    /// One cursor for each share that a task can have.
    cursors: Vec<CachePadded<AtomicU64>>,
    state: Mutex<State>,
    /// Notified whenever the timeline has advanced.
    advanced: Condvar,
    /// Lets one caller at a time send express invitations. The turn is not enough for that: workers
    /// may finish a task, and so pass the turn on, while its caller is still inviting others.
    express_sender: CachePadded<Mutex<()>>,
}

#[derive(Default)]
struct State {
    /// The source of tickets. It is present until the instance is dropped.
    issuer: Option<Issuer>,
    turn_is_taken: bool,
    /// The tasks that wait for the turn, oldest first.
    queued: VecDeque<SharedTask>,
    /// Tasks of other queues, each with the number of the work on this one that it waits for.
    dependants: Vec<(u64, SharedTask)>,
    /// The work that a batch holds back.
    held: Group,
}

/// A new ticket, and the queue's lock, which keeps later tickets from getting in front of it.
pub(crate) struct Admission<'a> {
    pub(crate) ticket: Ticket,
    state: MutexGuard<'a, State>,
}

impl Admission<'_> {
    /// Takes the turn for work that the caller runs. If the queue is busy, gives the admission
    /// back.
    pub(crate) fn take_turn(mut self) -> Result<Ticket, Self> {
        if self.state.turn_is_taken {
            return Err(self);
        }
        self.state.turn_is_taken = true;
        Ok(self.ticket)
    }

    /// Keeps `task` back, as [`TaskQueue::admit`] has said to.
    pub(crate) fn hold(mut self, task: SharedTask) -> Ticket {
        self.state.held.push(task);
        self.ticket
    }

    /// Leaves `task` to the workers. It gets the turn now if the queue is idle, and otherwise
    /// later.
    pub(crate) fn enqueue(mut self, task: SharedTask) -> Ticket {
        let was_busy = std::mem::replace(&mut self.state.turn_is_taken, true);
        if was_busy {
            self.state.queued.push_back(task);
        } else {
            // Starting the task may lock its blockers' queues, so this lock has to go first.
            drop(self.state);
            start_when_ready(task);
        }
        self.ticket
    }
}

impl TaskQueue {
    /// An idle queue. Its owner must [`close`](Self::close) it, or it is never freed.
    pub(crate) fn new(workers: Vec<Arc<Worker>>, caller_helps: bool) -> Arc<Self> {
        let cursors = workers.iter().map(|_| CachePadded::default()).collect();
        let queue = Arc::new(Self {
            timeline: CachePadded::default(),
            track: Track::new("Threads instance"),
            process: Process::current(),
            workers,
            caller_helps,
            open_batches: AtomicUsize::new(0),
            first_held: AtomicU64::new(NOTHING_HELD),
            pause: Pause::default(),
            cursors,
            state: Mutex::default(),
            advanced: Condvar::new(),
            express_sender: CachePadded::default(),
        });
        // Tickets point at their queue, so the issuer can only be made once the queue exists.
        queue.state.lock().issuer = Some(Issuer::new(queue.clone()));
        queue
    }

    /// The queue that issued `ticket`, which must be one of this back end's.
    pub(crate) fn of(ticket: &Ticket) -> &Self {
        ticket.queue().expect("a queue issued this ticket")
    }

    /// Waits for room in the queue, and takes the next place.
    ///
    /// It also tells whether a batch has taken the `offer`, and the work is to be
    /// [held](Admission::hold). If not, any work that was held has been started.
    pub(crate) fn admit(&self, offer: Option<&Offer<'_>>) -> (Admission<'_>, bool) {
        const LIVE: &str = "only a live instance queues work";
        let mut state = self.state.lock();
        loop {
            let issuer = state.issuer.as_ref().expect(LIVE);
            // The queue has a limited depth, so that a fast caller cannot fill memory with tasks.
            // A group is much shorter than that, so the work that is in the way is never held.
            if issuer.obstacle().is_some() {
                self.advanced.wait(&mut state);
                continue;
            }
            let number = issuer.issued() + 1;
            let is_held = offer.is_some_and(|offer| self.holds(&mut state, offer, number));
            if is_held || state.held.is_empty() {
                let ticket = state.issuer.as_mut().expect(LIVE).issue();
                return (Admission { ticket, state }, is_held);
            }
            self.start(state, Help::IfAble);
            state = self.state.lock();
        }
    }

    /// Waits for all the work queued so far.
    pub(crate) fn drain(&self) {
        let issued = self.state.lock().issuer.as_ref().map_or(0, Issuer::issued);
        self.start_through(issued, Help::IfAble);
        self.wait_for(issued);
    }

    /// The ticket of the latest work, unless that has finished.
    pub(crate) fn last_work(&self) -> Option<Ticket> {
        self.state.lock().issuer.as_ref()?.unfinished()
    }

    /// Drops the issuer, whose reference to the queue would keep both alive for ever.
    pub(crate) fn close(&self) {
        self.state.lock().issuer = None;
    }

    /// Waits until the work with this `number`, and so all earlier work, has finished. It is not
    /// held.
    fn wait_for(&self, number: u64) {
        let is_finished = || self.timeline.finished() >= number;
        if spin::briefly(|| is_finished().then_some(())).is_some() {
            return;
        }
        // The timeline advances under this lock, so no notification can slip in between the last
        // look at it and going to sleep.
        let mut state = self.state.lock();
        self.advanced.wait_while(&mut state, |_| !is_finished());
    }

    /// Claims the next of `blocks`, which make up `share` of the task with this `number`.
    pub(crate) fn claim(&self, number: u64, share: usize, blocks: Range<usize>) -> Option<usize> {
        let base = number << CURSOR_BITS;
        let advance = |cursor: u64| {
            // A value that an earlier task left behind counts as no claims.
            let cursor = cursor.max(base);
            if cursor - base < blocks.len() as u64 {
                Some(cursor + 1)
            } else {
                None
            }
        };
        // `Relaxed` is enough, because a cursor only decides who runs a block. The invitation has
        // already made the task's inputs visible, and the task's own counter publishes its results.
        let previous = self.cursors[share]
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance)
            .ok()?;
        let claimed_before = previous.max(base) - base;
        Some(blocks.start + claimed_before as usize)
    }

    /// Ends the turn of `ticket`, and starts what was waiting for it.
    pub(crate) fn finish(&self, ticket: &Ticket) {
        let mut ready = SmallVec::<[SharedTask; 4]>::new();
        {
            let mut state = self.state.lock();
            // The turn goes straight to the oldest queued task, so no caller can overtake that.
            match state.queued.pop_front() {
                Some(next) => ready.push(next),
                None => state.turn_is_taken = false,
            }

            let released = state
                .dependants
                .extract_if(.., |(awaited, _)| *awaited <= ticket.number());
            for (_, task) in released {
                ready.push(task);
            }

            // This happens under the lock, so a new dependant either sees the ticket finished or
            // was in the list above.
            self.timeline.advance(ticket.number());
        }
        self.advanced.notify_all();
        for task in ready {
            start_when_ready(task);
        }
    }

    /// The position in `workers` of the one that is pinned to the CPU that this thread is on.
    fn worker_on_this_cpu(&self) -> Option<usize> {
        let cpu = topology::current_cpu()?;
        self.workers
            .iter()
            .position(|worker| worker.cpu == Some(cpu))
    }

    /// Chooses one worker for each share.
    ///
    /// While there are workers to spare, this passes over the busy ones and the one at position
    /// `avoid`. With none to spare, share `k` always goes to worker `k`, whose cache has its data.
    fn choose(&self, shares: usize, avoid: Option<usize>) -> SmallVec<[&Worker; 64]> {
        let mut spare = self.workers.len() - shares;
        let wanted = self
            .workers
            .iter()
            .enumerate()
            .filter(|&(position, worker)| {
                let is_passed_over = spare > 0 && (Some(position) == avoid || worker.is_busy());
                if is_passed_over {
                    spare -= 1;
                }
                !is_passed_over
            });
        wanted.map(|(_, worker)| &**worker).take(shares).collect()
    }

    /// Runs `task`, which has the turn, with this thread in the place of one worker. Returns when
    /// the task has finished.
    ///
    /// # Safety
    /// This is the queue of the pool's whole instance, so no other queue sends express invitations
    /// to these workers.
    pub(crate) unsafe fn run_with_caller(&self, task: &SharedTask) {
        let chosen = self.choose(task.plan.shares, None);

        // This thread replaces the worker that is pinned to its CPU. The two would only compete.
        let cpu = topology::current_cpu();
        let own_share = chosen
            .iter()
            .position(|worker| worker.cpu.is_some() && worker.cpu == cpu)
            .unwrap_or(0);
        let helpers = || {
            let all = chosen.iter().enumerate();
            all.filter(|&(share, _)| share != own_share)
        };

        // All the references are counted before any is sent. Once a worker has the task, it
        // competes for the cache line of the count, and each further clone would be a miss.
        let mut references: SmallVec<[SharedTask; 64]> =
            (1..chosen.len()).map(|_| task.clone()).collect();
        let sending = self.express_sender.lock();
        for ((share, worker), reference) in helpers().zip(references.drain(..)) {
            // SAFETY: by the caller's promise only this queue sends, and this thread has its lock.
            unsafe { worker.invite_express(reference, share) };
        }
        drop(sending);
        wake(helpers().map(|(_, worker)| *worker));

        let is_last = task.work(own_share);
        if is_last {
            task.finish();
        }
        // Every block has been claimed, but workers may still be running theirs.
        self.wait_for(task.ticket.number());
    }
}

/// Hands `task`, which has its queue's turn, to the workers, or to a queue that it still waits for.
fn start_when_ready(task: SharedTask) {
    for blocker in &task.blockers {
        if blocker.is_finished() {
            continue;
        }
        // The blocker may finish at any moment. Only an answer under its queue's lock is final.
        let mut state = TaskQueue::of(blocker).state.lock();
        if !blocker.is_finished() {
            task.laps.start_waiting();
            state.dependants.push((blocker.number(), task.clone()));
            return;
        }
    }
    task.laps.stop_waiting();

    // A thread of the user's goes on running after this, so its CPU is best left to it. A worker
    // that comes here has just finished a task, and is about to be free.
    let queue = task.queue();
    let neighbour = queue.worker_on_this_cpu();
    let avoid = if runner::is_worker() { None } else { neighbour };

    let chosen = queue.choose(task.plan.shares, avoid);
    for (share, worker) in chosen.iter().enumerate() {
        // One worker can run every share, so only one invitation has to arrive.
        let is_essential = share == 0;
        worker.invite(task.clone(), share, is_essential);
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
        // In a child after `fork`, the work that the parent left unfinished will never finish.
        self.process.check_can_finish_work()?;
        self.start_through(number, Help::No);
        Ok(false)
    }

    fn wait(&self, number: u64) -> Result<()> {
        if self.timeline.finished() < number {
            self.process.check_can_finish_work()?;
            self.start_through(number, Help::IfAble);
            self.wait_for(number);
        }
        Ok(())
    }
}
