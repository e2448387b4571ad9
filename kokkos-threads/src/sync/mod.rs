//! The primitives that workers and queues synchronise with.
//!
//! Under `--cfg kokkos_loom` they are replaced by models, so that loom can run the real protocols.

#[cfg(kokkos_loom)]
mod models;
#[cfg(kokkos_loom)]
pub(crate) use models::*;

#[cfg(not(kokkos_loom))]
pub(crate) use {
    crossbeam::queue::{ArrayQueue, SegQueue},
    crossbeam::sync::{Parker, Unparker},
    parking_lot::{Condvar, Mutex, MutexGuard},
    std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence},
};

/// std's `UnsafeCell` with the interface of loom's, where each access is a call that loom can see.
#[cfg(not(kokkos_loom))]
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(kokkos_loom))]
impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(value.into())
    }

    pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
