//! Models of the types of parking_lot and crossbeam that this crate uses, built from loom's.

pub(crate) use loom::cell::UnsafeCell;
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering;

#[derive(Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

/// loom's `Condvar` takes a guard by value, and parking_lot's by reference. So this is an option,
/// which is empty only during a wait.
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
        let locked = guard.0.take().unwrap();
        guard.0 = self.0.wait(locked).ok();
    }

    pub(crate) fn wait_while<T>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut must_wait: impl FnMut(&mut T) -> bool,
    ) {
        while must_wait(guard) {
            self.wait(guard);
        }
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// What a parker and its unparkers share.
#[derive(Default)]
struct Signal {
    /// Whether there has been an unpark that no park has consumed.
    is_unparked: Mutex<bool>,
    changed: Condvar,
}

#[derive(Clone, Default)]
pub(crate) struct Unparker(Arc<Signal>);

impl Unparker {
    pub(crate) fn unpark(&self) {
        *self.0.is_unparked.lock() = true;
        self.0.changed.notify_all();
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
        let signal = &self.unparker().0;
        let mut is_unparked = signal.is_unparked.lock();
        signal
            .changed
            .wait_while(&mut is_unparked, |is_unparked| !*is_unparked);
        *is_unparked = false;
    }
}

pub(crate) struct SegQueue<T> {
    values: Mutex<VecDeque<T>>,
    /// A copy of the length, which `is_empty` reads without the lock.
    len: AtomicUsize,
}

impl<T> SegQueue<T> {
    pub(crate) fn new() -> Self {
        Self {
            values: Mutex::default(),
            len: AtomicUsize::new(0),
        }
    }

    pub(crate) fn push(&self, value: T) {
        let mut values = self.values.lock();
        values.push_back(value);
        self.len.store(values.len(), Ordering::Relaxed);
    }

    pub(crate) fn pop(&self) -> Option<T> {
        let mut values = self.values.lock();
        let value = values.pop_front()?;
        self.len.store(values.len(), Ordering::Relaxed);
        Some(value)
    }

    pub(crate) fn is_empty(&self) -> bool {
        // This is weaker than crossbeam's on purpose, so that only the workers' own fences can
        // prevent a lost wake-up.
        self.len.load(Ordering::Relaxed) == 0
    }
}

/// It has room for one value, whatever capacity is asked for, so that short tests overflow it.
pub(crate) struct ArrayQueue<T>(SegQueue<T>);

impl<T> ArrayQueue<T> {
    pub(crate) fn new(_: usize) -> Self {
        Self(SegQueue::new())
    }

    pub(crate) fn push(&self, value: T) -> Result<(), T> {
        if !self.0.values.lock().is_empty() {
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
