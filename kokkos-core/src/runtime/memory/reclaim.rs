//! Frees the memory of dropped views once their work has finished.
//!
//! A thread polls the list for as long as it is not empty. It polls instead of waiting, so that one
//! long kernel does not hold back the memory of others.

use super::Allocation;
use crate::base::fork::PerProcess;
use crate::base::{ErrorKind, Result};
use crate::runtime::order::Tickets;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// An allocation first waits while dropped views hold more than this.
const MAX_PENDING_BYTES: usize = 1 << 30;
/// From this size, filling a view takes longer than asking a queue about it.
const LARGE_BYTES: usize = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
struct Pending {
    dropped: Vec<(Arc<Allocation>, Tickets)>,
    /// The size of all of `dropped`.
    bytes: usize,
    is_polled: bool,
}

static PENDING: PerProcess<Mutex<Pending>> = PerProcess::new();

impl Pending {
    /// Frees what it can, and returns the bytes still held.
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

    /// Whether an allocation should sweep first. A sweep asks a queue about every view, so for a long
    /// list of small ones it would cost more than the allocation, and the thread will see to them soon.
    fn is_worth_a_sweep(&self) -> bool {
        let are_large = self.bytes >= self.dropped.len() * LARGE_BYTES;
        are_large || self.bytes > MAX_PENDING_BYTES || !self.is_polled
    }
}

pub(super) fn defer(allocation: Arc<Allocation>, unfinished: Tickets) {
    let mut pending = PENDING.lock();
    pending.bytes += allocation.bytes();
    pending.dropped.push((allocation, unfinished));
    if !pending.is_polled {
        // Without the thread, the next allocation sweeps.
        pending.is_polled = std::thread::Builder::new()
            .name("kokkos-reclaim".into())
            .spawn(poll)
            .is_ok();
    }
}

fn poll() {
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let mut pending = PENDING.lock();
        pending.sweep();
        if pending.dropped.is_empty() {
            pending.is_polled = false;
            return;
        }
    }
}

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
