//! Failures inside kernels, worded alike for every back end.

use crate::base::{Error, ErrorKind};
use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

/// A failure of one launch, shared by its instance and by the views that it poisons.
#[derive(Clone, Debug)]
pub struct Fault(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    error: Error,
    collected: AtomicBool,
}

impl Fault {
    /// The fault of the launch labelled `kernel`.
    pub fn new(kernel: &str, cause: Cause) -> Self {
        let place = cause
            .place
            .map(|(file, line)| format!(" at {file}:{line}"))
            .unwrap_or_default();
        Self::of(Error::new(
            ErrorKind::Fault,
            format!("kernel `{kernel}` failed{place}: {}", cause.what),
        ))
    }

    pub(crate) fn of(error: Error) -> Self {
        Self(Arc::new(Shared {
            error,
            collected: AtomicBool::new(false),
        }))
    }

    pub(crate) fn error(&self) -> &Error {
        &self.0.error
    }

    /// Hands the fault to the program.
    pub(crate) fn collect(&self) -> Error {
        self.0.collected.store(true, Ordering::Relaxed);
        self.0.error.clone()
    }

    pub(crate) fn is_collected(&self) -> bool {
        self.0.collected.load(Ordering::Relaxed)
    }
}

/// What failed, and on which line of which file.
#[derive(Debug)]
pub struct Cause {
    /// The failure, as a clause.
    pub what: String,
    /// The file and line, if known.
    pub place: Option<(String, u32)>,
}

/// An index beyond a view's extent.
#[derive(Debug)]
pub struct OutOfBounds<'a> {
    /// The view's label.
    pub view: &'a str,
    /// The axis on which the index is wrong.
    pub axis: usize,
    /// The index on that axis.
    pub index: i128,
    /// The extent of that axis.
    pub extent: usize,
}

impl fmt::Display for OutOfBounds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            view,
            axis,
            index,
            extent,
        } = self;
        write!(
            f,
            "index {index} is out of bounds for view `{view}`, whose axis {axis} has extent {extent}"
        )
    }
}

/// What faults call a team's scratch array.
pub const SCRATCH_LABEL: &str = "scratch";

/// The bounds of a team loop that are no range of indices.
#[derive(Debug)]
pub struct BadRange(pub i128, pub i128);

impl fmt::Display for BadRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a team loop has the {} range {}..{}",
            if self.0 < 0 { "negative" } else { "reversed" },
            self.0,
            self.1
        )
    }
}

/// What the hook saw of a panic in a kernel.
struct SeenPanic {
    message: String,
    place: Option<(String, u32)>,
}

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    /// It has a destructor, so it may be gone when another thread-local's destructor launches a kernel.
    static LAST_PANIC: Cell<Option<SeenPanic>> = const { Cell::new(None) };
}

/// Whether this thread is running a kernel.
pub fn is_inside_kernel() -> bool {
    IN_KERNEL.get()
}

/// Declares that all that this thread will run is a part of some kernel.
pub fn dedicate_thread_to_kernels() {
    IN_KERNEL.set(true);
}

/// Fails inside a `host_kernel!`, where queueing or waiting could wait for that very kernel.
#[inline]
pub(crate) fn refuse_inside_kernel() -> Result<(), Error> {
    if !IN_KERNEL.get() {
        return Ok(());
    }
    let message = "a kernel cannot launch work, wait for it, or read a view on the host; do that before or after it";
    Err(Error::invalid(message.into()))
}

fn panics_become_faults() -> bool {
    cfg!(panic = "unwind") && IN_KERNEL.get()
}

/// Fails the running kernel, or panics on the host.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn out_of_bounds(view: &str, axis: usize, index: i128, extent: usize) -> ! {
    let what = OutOfBounds {
        view,
        axis,
        index,
        extent,
    }
    .to_string();
    if panics_become_faults() {
        let caller = Location::caller();
        panic::resume_unwind(Box::new(Cause {
            what,
            place: Some((caller.file().into(), caller.line())),
        }));
    }
    panic!("{what}");
}

/// Wraps the panic hook, once, so that a panic in a kernel keeps its line and is not printed twice.
/// Other panics reach the previous hook.
pub fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    // std forbids changing the hook during a panic. Until a later space does it, faults have no line.
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if panics_become_faults() {
                let message = message_of(info.payload()).into();
                let place = info.location().map(|at| (at.file().into(), at.line()));
                let _ = LAST_PANIC.try_with(|last| last.set(Some(SeenPanic { message, place })));
            } else {
                previous(info);
            }
        }));
    });
}

/// Runs kernel code on this thread, and turns its panic into a [`Cause`].
#[inline]
pub fn catch<T>(kernel_code: impl FnOnce() -> T) -> Result<T, Cause> {
    let outer = IN_KERNEL.replace(true);
    // The payload's destructor is kernel code too.
    let outcome = panic::catch_unwind(AssertUnwindSafe(kernel_code)).map_err(cause_of);
    IN_KERNEL.set(outer);
    outcome
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("it panicked")
}

#[cold]
#[inline(never)]
fn cause_of(payload: Box<dyn Any + Send>) -> Cause {
    let payload = match payload.downcast::<Cause>() {
        Ok(cause) => return *cause,
        Err(payload) => payload,
    };
    let what = message_of(&*payload).to_owned();
    // `resume_unwind` passes the hook by, so what that saw last may be a panic that a kernel caught itself.
    let seen = LAST_PANIC.try_with(Cell::take).ok().flatten();
    let place = seen
        .filter(|seen| seen.message == what)
        .and_then(|seen| seen.place);
    // The payload's destructor may panic, and so might that of the second payload, which is therefore leaked.
    if let Err(second) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
    Cause { what, place }
}
