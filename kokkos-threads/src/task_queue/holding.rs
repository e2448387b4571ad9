//! Holding a group while a batch is open, and starting it.
//!
//! Held work has its tickets, and they are the latest of the queue. It has no place among the
//! queued tasks yet, so whoever wants a later ticket, or waits for one of these, starts it first.
//! The group passes from being held to having its place under one lock, so a thread that finds
//! nothing held knows that every ticket will finish by itself.

use super::{Admission, State, TaskQueue};
use crate::batch::Offer;
use crate::sync::MutexGuard;
use kokkos_core::backend::{BatchCounts, Holder};
use kokkos_core::fault;
use kokkos_core::float_mode::IeeeMode;
use std::sync::atomic::Ordering;

/// The value of `first_held` while nothing is held.
pub(super) const NOTHING_HELD: u64 = u64::MAX;

/// Whether the thread that starts held work should also run it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Help {
    /// It has other things to do, or must not block.
    No,
    /// Yes, if it could have run the work when that was launched.
    IfAble,
}

impl TaskQueue {
    pub(crate) fn open_batch(&self) {
        let _state = self.state.lock();
        self.open_batches.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn batch_counts(&self) -> BatchCounts {
        self.state.lock().held.counts
    }

    /// Whether a batch is open. Without the lock, this is only a hint.
    #[inline]
    pub(crate) fn is_batching(&self) -> bool {
        self.open_batches.load(Ordering::Relaxed) > 0
    }

    /// Whether the work of `offer` is to be held. If it is, its ticket must be the next.
    pub(super) fn holds(&self, state: &mut State, offer: &Offer<'_>, number: u64) -> bool {
        let is_first = state.held.is_empty();
        if !self.is_batching() || !state.held.accepts(offer, self.workers.len()) {
            return false;
        }
        if is_first {
            self.first_held.store(number, Ordering::Relaxed);
        }
        true
    }

    /// Starts the held work, if that includes the work with this `number`.
    #[inline]
    pub(crate) fn start_through(&self, number: u64, help: Help) {
        // Relaxed is enough. This thread has the number from a ticket, and so comes after the store
        // that held it. Any later store means that the work has been started.
        if self.first_held.load(Ordering::Relaxed) <= number {
            self.start(self.state.lock(), help);
        }
    }

    /// Gives the held work its place in the queue, and releases the lock.
    #[inline(never)]
    pub(super) fn start(&self, mut state: MutexGuard<'_, State>, help: Help) {
        let members = state.held.len();
        let Some(task) = state.held.take_task(self.workers.len()) else {
            return;
        };
        self.pause.note_group(members);
        self.first_held.store(NOTHING_HELD, Ordering::Relaxed);
        let admission = Admission {
            ticket: task.ticket.clone(),
            state,
        };
        // A batch may be dropped by a panic, or inside a host kernel.
        let is_able = self.caller_helps && !std::thread::panicking() && !fault::is_inside_kernel();
        let turn = if help == Help::IfAble && is_able {
            admission.take_turn()
        } else {
            Err(admission)
        };
        match turn {
            Ok(_) => {
                let _ieee = IeeeMode::enter();
                // SAFETY: only the whole instance of a pool lets its caller help.
                unsafe { self.run_with_caller(&task) };
            }
            Err(admission) => drop(admission.enqueue(task)),
        }
    }
}

impl Holder for TaskQueue {
    fn close_batch(&self) {
        // After a `fork`, the lock may be held by a thread that stayed with the parent.
        if !self.process.is_current() {
            return;
        }
        let state = self.state.lock();
        if self.open_batches.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.start(state, Help::IfAble);
        }
    }

    fn start_held(&self) {
        if self.process.is_current() {
            self.start_through(NOTHING_HELD - 1, Help::No);
        }
    }
}
