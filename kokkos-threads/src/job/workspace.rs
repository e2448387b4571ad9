//! Bytes that the jobs of one queue use in turn, so that a launch need not allocate its own.
//!
//! Many queued jobs may have a lease on the same bytes. They cannot collide, because only the job
//! that has the queue's turn touches them.

use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The largest allocation that any job of the queue has asked for.
#[derive(Default)]
pub(crate) struct Workspace(Mutex<Option<Lease>>);

/// Keeps some bytes alive. Only the job that has its queue's turn may use them.
#[derive(Clone)]
pub(super) struct Lease(Arc<[UnsafeCell<MaybeUninit<u8>>]>);

// SAFETY: a lease only hands out an address. The queue's turn orders all uses of it.
unsafe impl Send for Lease {}
// SAFETY: as above.
unsafe impl Sync for Lease {}

impl Workspace {
    /// A lease on at least `bytes` bytes, which are uninitialised.
    pub(super) fn lease(&self, bytes: usize) -> Lease {
        let mut kept = self.0.lock();
        if let Some(lease) = &*kept
            && lease.0.len() >= bytes
        {
            return lease.clone();
        }
        // The old allocation is let go of first. Jobs that are already queued keep it alive.
        *kept = None;
        let byte = |_| UnsafeCell::new(MaybeUninit::uninit());
        let lease = Lease((0..bytes.next_power_of_two()).map(byte).collect());
        kept.insert(lease).clone()
    }
}

impl Lease {
    /// The address of the first byte. It need not be aligned for `T`.
    pub(super) fn start<T>(&self) -> *mut T {
        UnsafeCell::raw_get(self.0.as_ptr()).cast()
    }
}
