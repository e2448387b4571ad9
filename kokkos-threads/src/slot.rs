//! A channel with room for one value, from one sender to one receiver.
//!
//! Sending takes no atomic read-modify-write. So when a thread sends to many slots, its cache
//! misses overlap. With a queue in the place of each slot, they would come one after the other.
//!
//! # Protocol
//!
//! The flag `is_full` says who owns the value: the sender while it is clear, and the receiver while
//! it is set. Only the owner flips it, with `Release`, after it has finished with the value. The
//! other side reads it with `Acquire` before it touches the value.

use crate::sync::{AtomicBool, UnsafeCell};
use std::sync::atomic::Ordering;

pub(crate) struct ExpressSlot<T> {
    is_full: AtomicBool,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: `is_full` gives the value to one side at a time.
unsafe impl<T: Send> Sync for ExpressSlot<T> {}

impl<T> ExpressSlot<T> {
    pub(crate) fn new() -> Self {
        Self {
            is_full: AtomicBool::new(false),
            value: UnsafeCell::new(None),
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_full.load(Ordering::Acquire)
    }

    /// Sends `value`, or gives it back if the slot is full.
    ///
    /// # Safety
    /// Every other call of `put` on this slot has finished before this one, or starts after it.
    pub(crate) unsafe fn put(&self, value: T) -> Result<(), T> {
        if self.is_full() {
            return Err(value);
        }
        // SAFETY: the receiver has finished with the value, and there is no other sender. The old
        // value is `None`, so overwriting it without a drop leaks nothing.
        let write = |slot: *mut Option<T>| unsafe { slot.write(Some(value)) };
        self.value.with_mut(write);
        self.is_full.store(true, Ordering::Release);
        Ok(())
    }

    /// Receives the value, if there is one.
    ///
    /// # Safety
    /// Every other call of `take` on this slot has finished before this one, or starts after it.
    pub(crate) unsafe fn take(&self) -> Option<T> {
        if !self.is_full() {
            return None;
        }
        // SAFETY: the sender has finished with the value, and there is no other receiver.
        let value = self.value.with_mut(|slot| unsafe { (*slot).take() });
        self.is_full.store(false, Ordering::Release);
        value
    }
}
