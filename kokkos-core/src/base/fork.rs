//! Telling what a process made from what it inherited through `fork`.
//!
//! A child has a copy of its parent's memory, but only the thread that forked. Work that was
//! unfinished never finishes there, and a lock that another thread held stays locked. So whatever
//! relies on other threads remembers its [`Process`], and a child neither waits for it nor takes
//! its locks.

use crate::base::{Error, ErrorKind, Result};
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// How many forks lie between the program's start and this process. It changes only in a new child,
/// which has a single thread, so relaxed accesses are enough.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// This process, or one of its ancestors, known by its count of forks. Checking one needs no system
/// call, as a process id would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The process that is running. From the first call on, forks are counted.
    pub fn current() -> Self {
        count_forks();
        Self(FORKS.load(Ordering::Relaxed))
    }

    /// Whether it is the one that is running.
    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Ordering::Relaxed)
    }

    /// Fails in a child of this process, where its unfinished work would be awaited in vain.
    #[inline]
    pub fn check_can_finish_work(self) -> Result<()> {
        if self.is_current() {
            return Ok(());
        }
        let message = "this call needs work that was unfinished at a `fork`, and only the parent \
                       goes on with that; call `fence` before forking";
        Err(Error::new(ErrorKind::Unavailable, message))
    }
}

impl Default for Process {
    fn default() -> Self {
        Self::current()
    }
}

/// Whether this process is the child of one that had used the library.
#[inline]
pub(crate) fn is_child() -> bool {
    FORKS.load(Ordering::Relaxed) > 0
}

/// Makes sure that every later `fork` raises [`FORKS`] in its child.
#[cfg(unix)]
fn count_forks() {
    use std::sync::atomic::AtomicBool;

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }

    // A `Once` could be inherited half done. If two threads both register, each fork counts twice,
    // which does no harm.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handler only changes an atomic, which a new child may do.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        IS_REGISTERED.store(true, Ordering::Release);
    }
}

#[cfg(not(unix))]
fn count_forks() {}

/// A static of which each process has its own, which starts as `T::default()`.
///
/// A child must not even drop its parent's value, which another thread may have been changing at
/// the fork. So the values form a chain: the first belongs to the first process that used the
/// static, the next to its child, and so on. A lookup follows the chain to its own process.
pub struct PerProcess<T>(OnceLock<Box<Generation<T>>>);

/// The value of one process.
struct Generation<T> {
    process: Process,
    value: T,
    /// What children use in its place.
    next: PerProcess<T>,
}

impl<T> PerProcess<T> {
    /// One whose value is made at its first use.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }
}

impl<T: Default> Deref for PerProcess<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let generation = self.0.get_or_init(|| {
            Box::new(Generation {
                process: Process::current(),
                value: T::default(),
                next: Self::new(),
            })
        });
        if generation.process.is_current() {
            &generation.value
        } else {
            // This is a `PerProcess` too, so the coercion to `&T` calls `deref` on it.
            &generation.next
        }
    }
}
