//! Bytes that the jobs of one queue use in turn, so that a launch need not allocate its own.

use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Workspace(Mutex<Option<Lease>>);

/// Only the job that has its queue's turn may use the bytes.
#[derive(Clone)]
pub(super) struct Lease(Arc<[UnsafeCell<MaybeUninit<u8>>]>);

// SAFETY: it only hands out an address, whose users keep to the turn.
unsafe impl Send for Lease {}
// SAFETY: as above.
unsafe impl Sync for Lease {}

impl Workspace {
    /// At least `bytes` bytes. If they have to grow, queued jobs keep the smaller block.
    pub(super) fn lease(&self, bytes: usize) -> Lease {
        let mut kept = self.0.lock();
        kept.take_if(|kept| kept.0.len() < bytes);
        let byte = |_| UnsafeCell::new(MaybeUninit::uninit());
        kept.get_or_insert_with(|| Lease((0..bytes.next_power_of_two()).map(byte).collect()))
            .clone()
    }
}

impl Lease {
    /// It has no alignment.
    pub(super) fn start<T>(&self) -> *mut T {
        UnsafeCell::raw_get(self.0.as_ptr()).cast()
    }
}
