//! What threads synchronise with. Under `--cfg kokkos_loom`, these are loom's models of them.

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

/// std's, with the interface that lets loom see each access.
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
