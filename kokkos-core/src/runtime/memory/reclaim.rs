//! Frees the memory of dropped views once their work has finished.
//!
//! Dropping a view never blocks. If work still uses its memory, the allocation goes on a list, with
//! the tickets of that work. A *sweep* frees the allocations whose tickets have finished. There are
//! three occasions for one:
//!
//! 1. A thread sweeps every millisecond, for as long as the list is not empty. It polls instead of
//!    waiting, so that one long kernel does not delay the freeing of other views.
//! 2. Making a view sweeps first, unless that would cost too much, and waits while the list has
//!    more than [`MAX_PENDING_BYTES`].
//! 3. If memory runs out, making a view waits until the list is empty, and tries once more.
//!
//! For example, a loop makes a view of 400 MiB, queues a slow kernel on it, and drops it. The host
//! runs ahead of the kernels, so after three turns 1200 MiB are on the list. The fourth turn then
//! waits for the first kernel, by rule 2. Without that rule, the loop would take memory for every
//! launch that its queue has room for.

use super::Allocation;
use crate::base::fork::PerProcess;
use crate::base::{ErrorKind, Result};
use crate::runtime::order::Tickets;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// Making a view first waits while dropped views take more than this.
const MAX_PENDING_BYTES: usize = 1 << 30;
/// From this size on, filling a view takes longer than asking a queue about it.
const LARGE_BYTES: usize = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
struct Pending {
    /// Each allocation, with the tickets that it must outlive.
    dropped: Vec<(Arc<Allocation>, Tickets)>,
    /// The size of all of `dropped`.
    bytes: usize,
    /// Whether the polling thread is running.
    is_polled: bool,
}

/// A child after `fork` starts a list of its own, since its parent's work never finishes there.
static PENDING: PerProcess<Mutex<Pending>> = PerProcess::new();

impl Pending {
    /// Frees the allocations whose work has finished, and returns the size of those that remain.
    fn sweep(&mut self) -> usize {
        self.dropped.retain_mut(|(_, unfinished)| {
            // A queue that cannot be polled has lost its device, and runs nothing more.
            unfinished.retain(|ticket| !ticket.poll().unwrap_or(true));
            !unfinished.is_empty()
        });
        self.bytes = self
            .dropped
            .iter()
            .map(|(allocation, _)| allocation.bytes())
            .sum();
        self.bytes
    }

    /// Whether making a view should sweep first. A sweep asks a queue about every view on the list.
    /// For a long list of small ones that would cost more than the new view does, and the thread
    /// will see to them soon.
    fn is_worth_a_sweep(&self) -> bool {
        let are_large_on_average = self.bytes >= self.dropped.len() * LARGE_BYTES;
        are_large_on_average || self.bytes > MAX_PENDING_BYTES || !self.is_polled
    }
}

/// Keeps `allocation` until the tickets in `unfinished` have finished.
pub(super) fn defer(allocation: Arc<Allocation>, unfinished: Tickets) {
    let mut pending = PENDING.lock();
    pending.bytes += allocation.bytes();
    pending.dropped.push((allocation, unfinished));
    if !pending.is_polled {
        let spawned = std::thread::Builder::new()
            .name("kokkos-reclaim".into())
            .spawn(sweep_until_empty);
        // If no thread can be had, the next view that is made sweeps instead.
        pending.is_polled = spawned.is_ok();
    }
}

/// The body of the polling thread.
fn sweep_until_empty() {
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let mut pending = PENDING.lock();
        pending.sweep();
        if pending.dropped.is_empty() {
            // This is under the lock, so the next `defer` is sure to start a new thread.
            pending.is_polled = false;
            return;
        }
    }
}

/// Sweeps until dropped views take at most `bytes`. The list is unlocked during each sleep.
fn wait_until_at_most(bytes: usize) {
    while PENDING.lock().sweep() > bytes {
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Calls `allocate`, and if memory is exhausted, again once the dropped views have been freed.
pub(crate) fn with_pending_frees<T>(allocate: impl Fn() -> Result<T>) -> Result<T> {
    if PENDING.lock().is_worth_a_sweep() {
        wait_until_at_most(MAX_PENDING_BYTES);
    }
    match allocate() {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            wait_until_at_most(0);
            allocate()
        }
        outcome => outcome,
    }
}
