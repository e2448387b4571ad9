//! The interfaces of parking_lot and crossbeam, on loom.

pub(crate) use loom::cell::UnsafeCell;
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering;

#[derive(Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

/// Empty only while a [`Condvar`] has it.
pub(crate) struct MutexGuard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);

impl<T> Mutex<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard(self.0.lock().ok())
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap()
    }
}

#[derive(Default)]
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.0 = self.0.wait(guard.0.take().unwrap()).ok();
    }

    pub(crate) fn wait_while<T>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut holds: impl FnMut(&mut T) -> bool,
    ) {
        while holds(guard) {
            self.wait(guard);
        }
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[derive(Clone, Default)]
pub(crate) struct Unparker(Arc<(Mutex<bool>, Condvar)>);

impl Unparker {
    pub(crate) fn unpark(&self) {
        *self.0.0.lock() = true;
        self.0.1.notify_all();
    }
}

pub(crate) struct Parker(Unparker);

impl Parker {
    pub(crate) fn new() -> Self {
        Self(Unparker::default())
    }

    pub(crate) fn unparker(&self) -> &Unparker {
        &self.0
    }

    pub(crate) fn park(&self) {
        let (is_unparked, changed) = &*self.0.0;
        let mut is_unparked = is_unparked.lock();
        changed.wait_while(&mut is_unparked, |is_unparked| !*is_unparked);
        *is_unparked = false;
    }
}

/// `is_empty` is weaker than crossbeam's, so that only our own fences can prevent a lost wake-up.
pub(crate) struct SegQueue<T>(Mutex<VecDeque<T>>, AtomicUsize);

impl<T> SegQueue<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default(), AtomicUsize::new(0))
    }

    pub(crate) fn push(&self, value: T) {
        let mut values = self.0.lock();
        values.push_back(value);
        self.1.store(values.len(), Ordering::Relaxed);
    }

    pub(crate) fn pop(&self) -> Option<T> {
        let mut values = self.0.lock();
        values
            .pop_front()
            .inspect(|_| self.1.store(values.len(), Ordering::Relaxed))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.1.load(Ordering::Relaxed) == 0
    }
}

/// It holds one value, so that short tests overflow it.
pub(crate) struct ArrayQueue<T>(SegQueue<T>);

impl<T> ArrayQueue<T> {
    pub(crate) fn new(_: usize) -> Self {
        Self(SegQueue::new())
    }

    pub(crate) fn push(&self, value: T) -> Result<(), T> {
        if !self.0.0.lock().is_empty() {
            return Err(value);
        }
        self.0.push(value);
        Ok(())
    }
}

impl<T> Deref for ArrayQueue<T> {
    type Target = SegQueue<T>;

    fn deref(&self) -> &SegQueue<T> {
        &self.0
    }
}
