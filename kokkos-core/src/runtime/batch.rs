//! Batches, in which an instance may hold work back to run several pieces as one.
//!
//! Held work has its ticket and its records like any other, so ordering and poison know nothing of
//! batches. A back end starts the work when anyone polls or waits for such a ticket. Nothing can
//! depend on work except through its ticket, so nothing waits for held work in vain.

use crate::runtime::observe::observers;
use crate::runtime::queue::Queue;
use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, Weak};

/// So many of a thread's batches are remembered. Forgotten guards must not make the list grow.
const MAX_REMEMBERED: usize = 64;

/// A queue that can hold work back. Each method may be called after its instance is gone.
pub trait Holder: Send + Sync {
    /// Ends one batch. After the last, the held work starts.
    fn close_batch(&self);

    /// Starts the held work, without waiting for it.
    fn start_held(&self);
}

/// How many pieces of a queue's work its batches have treated in each way. No outcome shows that,
/// so tests need these to know what they have exercised.
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchCounts {
    /// Those that ran fused with others.
    pub fused: u64,
    /// Those that shared a CPU's threads with others.
    pub side_by_side: u64,
    /// Those that ran in a graph.
    pub replayed: u64,
}

/// While this is alive, its instance may run several pieces of work as one. It comes from
/// [`batch`](crate::ExecutionSpace::batch).
#[must_use = "the batch ends when this is dropped, so write `let _batch = space.batch();`"]
pub struct Batch {
    holder: Option<Arc<dyn Holder>>,
}

thread_local! {
    /// The queues on which this thread has opened a batch that it has not closed itself.
    static OPENED: Cell<Vec<Weak<dyn Holder>>> = const { Cell::new(Vec::new()) };
}

/// Shows `act` this thread's list, unless the thread is ending.
fn with_opened(act: impl FnOnce(&mut Vec<Weak<dyn Holder>>)) {
    let _ = OPENED.try_with(|opened| {
        let mut holders = opened.take();
        act(&mut holders);
        opened.set(holders);
    });
}

/// Starts the work that this thread's batches hold on all queues but the one at `awaited`.
///
/// A thread calls this before it blocks. Nothing would go wrong without it, but a program that
/// fills two instances and then fences one after the other would lose their overlap.
#[inline]
pub fn start_other_batches<Q: ?Sized>(awaited: &Q) {
    let awaited = std::ptr::from_ref(awaited).cast::<()>();
    with_opened(|holders| {
        for holder in holders {
            if !std::ptr::addr_eq(holder.as_ptr(), awaited)
                && let Some(holder) = holder.upgrade()
            {
                holder.start_held();
            }
        }
    });
}

impl Batch {
    pub(crate) fn open(queue: &dyn Queue) -> Self {
        // A tool that fences expects each kernel to run between its two calls.
        if observers().is_some_and(|observers| observers.has_fencing_tool()) {
            return Self { holder: None };
        }
        let holder = queue.open_batch();
        if let Some(holder) = &holder {
            with_opened(|holders| {
                if holders.len() == MAX_REMEMBERED {
                    holders.remove(0);
                }
                holders.push(Arc::downgrade(holder));
            });
        }
        Self { holder }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let Some(holder) = &self.holder else {
            return;
        };
        with_opened(|holders| {
            let is_own = |known: &Weak<_>| std::ptr::addr_eq(known.as_ptr(), Arc::as_ptr(holder));
            if let Some(position) = holders.iter().rposition(is_own) {
                holders.remove(position);
            }
        });
        holder.close_batch();
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}
