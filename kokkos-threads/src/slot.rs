//! A box for one value, from one sender to one receiver.
//!
//! It takes no atomic read-modify-write, so a sender's cache misses on many slots overlap. With a queue for
//! each, they would come one after the other.
//!
//! Memory ordering: each side touches the value only after it has seen (acquire) the other flip `is_full`
//! (release).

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

    /// Gives `value` back if the slot is full.
    ///
    /// # Safety
    /// Every other call of this has finished before this one, or starts after it.
    pub(crate) unsafe fn put(&self, value: T) -> Result<(), T> {
        if self.is_full() {
            return Err(value);
        }
        // SAFETY: the receiver has finished with it, and there is no other sender. What it replaces is `None`.
        self.value
            .with_mut(|slot| unsafe { slot.write(Some(value)) });
        self.is_full.store(true, Ordering::Release);
        Ok(())
    }

    /// # Safety
    /// As for [`put`](Self::put).
    pub(crate) unsafe fn take(&self) -> Option<T> {
        if !self.is_full() {
            return None;
        }
        // SAFETY: the sender has finished with it, and there is no other receiver.
        let value = self.value.with_mut(|slot| unsafe { (*slot).take() });
        self.is_full.store(false, Ordering::Release);
        value
    }
}
