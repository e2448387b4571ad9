//! Failures inside kernels, worded alike for every back end.
//!
//! On a CPU a kernel fails by panicking, and the panic becomes a fault in three steps:
//!
//! 1. [`catch`] marks the thread as being inside a kernel, and runs the kernel's code.
//! 2. Only a panic hook learns the file and line of a panic. On a marked thread, [our
//!    hook](install_panic_hook) stores those instead of printing them.
//! 3. `catch` stops the unwinding, and joins the message with that line into a [`Cause`].
//!
//! The back end then adds the kernel's label, which makes a [`Fault`].

use crate::base::{Error, ErrorKind};
use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe, Location, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

/// A failure of one launch, shared by its instance and by the views that it poisons.
#[derive(Clone, Debug)]
pub struct Fault(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    error: Error,
    /// Whether the program has been given the error. If not, it is printed when its instance ends.
    /// The flag guards no other data, so relaxed accesses are enough.
    collected: AtomicBool,
}

impl Fault {
    /// The fault of the launch labelled `kernel`.
    pub fn new(kernel: &str, cause: Cause) -> Self {
        let place = match cause.place {
            Some((file, line)) => format!(" at {file}:{line}"),
            None => String::new(),
        };
        Self::of(Error::new(
            ErrorKind::Fault,
            format!("kernel `{kernel}` failed{place}: {}", cause.what),
        ))
    }

    /// A fault that reports `error` as it is.
    pub(crate) fn of(error: Error) -> Self {
        Self(Arc::new(Shared {
            error,
            collected: AtomicBool::new(false),
        }))
    }

    /// Its error, without counting it as collected.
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
            "index {index} is out of bounds for view `{view}`, \
             whose axis {axis} has extent {extent}"
        )
    }
}

/// The message for a term that a `ScatterSum` does not take.
pub(crate) struct BadTerm<'a> {
    /// The label of the sums.
    pub(crate) sums: &'a str,
    pub(crate) term: f64,
    pub(crate) largest: f64,
    /// Whether both numbers were `f32`s.
    pub(crate) is_single: bool,
}

impl fmt::Display for BadTerm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |number: f64| {
            if self.is_single {
                format!("{:?}", number as f32)
            } else {
                format!("{number:?}")
            }
        };
        write!(f, "cannot add {} to sums `{}`", text(self.term), self.sums)?;
        if self.term.is_finite() {
            let largest = text(self.largest);
            write!(
                f,
                ", whose terms may not exceed {largest} in size; make them with a greater `largest`"
            )?;
        }
        Ok(())
    }
}

/// A range that is reversed, or goes beyond a slice or a view.
#[derive(Debug)]
pub(crate) struct RangeOutOfBounds<'a> {
    /// For a view, its label and the axis.
    pub(crate) view: Option<(&'a str, usize)>,
    pub(crate) range: Range<usize>,
    pub(crate) len: usize,
}

impl fmt::Display for RangeOutOfBounds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { view, range, len } = self;
        let flaw = if range.start <= *len && range.start > range.end {
            "reversed, in"
        } else {
            "out of bounds for"
        };
        write!(f, "the range {range:?} is {flaw} ")?;
        match view {
            Some((label, axis)) => write!(f, "view `{label}`, whose axis {axis} has extent {len}"),
            None => write!(f, "a slice of length {len}"),
        }
    }
}

/// What faults call a team's scratch array.
pub const SCRATCH_LABEL: &str = "scratch";

/// The start and end of a team loop that are negative or reversed, and so are no range of indices.
#[derive(Debug)]
pub struct BadRange(pub i128, pub i128);

impl fmt::Display for BadRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(start, end) = *self;
        let flaw = if start < 0 { "negative" } else { "reversed" };
        write!(f, "a team loop has the {flaw} range {start}..{end}")
    }
}

/// What the hook saw of a panic in a kernel.
struct SeenPanic {
    message: String,
    place: Option<(String, u32)>,
}

thread_local! {
    /// Whether this thread is running a kernel's code.
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    /// The hook's note for [`catch`]. It has a destructor, so it may be gone when another
    /// thread-local's destructor launches a kernel. That is why it is only used by `try_with`.
    static LAST_PANIC: Cell<Option<SeenPanic>> = const { Cell::new(None) };
}

/// Whether this thread is running a kernel.
pub fn is_inside_kernel() -> bool {
    IN_KERNEL.get()
}

/// Declares that this thread will run nothing but parts of kernels.
pub fn dedicate_thread_to_kernels() {
    IN_KERNEL.set(true);
}

/// Fails inside a `host_kernel!`, where queueing or waiting could wait for that very kernel.
#[inline]
pub(crate) fn refuse_inside_kernel() -> Result<(), Error> {
    if !IN_KERNEL.get() {
        return Ok(());
    }
    let message = "a kernel cannot launch work, wait for it, or read a view on the host; \
                   do that before or after it";
    Err(Error::invalid(message.into()))
}

/// Whether [`catch`] would stop a panic here. With `panic = "abort"` it cannot, so the message must
/// be printed as usual.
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
        // The line is known already, so this unwinds without calling any hook.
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
    // std forbids changing the hook during a panic. Until a later space does it, faults have no
    // line.
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if panics_become_faults() {
                remember_panic(info);
            } else {
                previous(info);
            }
        }));
    });
}

/// Stores the message and the line of a panic, for [`cause_of`] to find.
fn remember_panic(info: &PanicHookInfo<'_>) {
    let seen = SeenPanic {
        message: message_of(info.payload()).into(),
        place: info.location().map(|at| (at.file().into(), at.line())),
    };
    // If the thread is ending, the fault simply has no line.
    let _ = LAST_PANIC.try_with(|last| last.set(Some(seen)));
}

/// Runs kernel code on this thread, and turns its panic into a [`Cause`].
#[inline]
pub fn catch<T>(kernel_code: impl FnOnce() -> T) -> Result<T, Cause> {
    let was_in_kernel = IN_KERNEL.replace(true);
    // `cause_of` drops the payload, whose destructor is kernel code too. So it runs before the mark
    // is taken back.
    let outcome = panic::catch_unwind(AssertUnwindSafe(kernel_code)).map_err(cause_of);
    IN_KERNEL.set(was_in_kernel);
    outcome
}

/// The text of a panic. `panic!` gives a `String` or a `&str`, but `panic_any` may give anything.
fn message_of(payload: &(dyn Any + Send)) -> &str {
    if let Some(text) = payload.downcast_ref::<String>() {
        text
    } else if let Some(text) = payload.downcast_ref::<&str>() {
        text
    } else {
        "it panicked"
    }
}

#[cold]
#[inline(never)]
fn cause_of(payload: Box<dyn Any + Send>) -> Cause {
    // `out_of_bounds` unwinds with a finished cause.
    let payload = match payload.downcast::<Cause>() {
        Ok(cause) => return *cause,
        Err(payload) => payload,
    };
    let what = message_of(&*payload).to_owned();
    // `resume_unwind` does not call the hook, so what the hook saw last may be an earlier panic
    // that the kernel caught itself. Its line is used only if the messages agree.
    let place = match LAST_PANIC.try_with(Cell::take) {
        Ok(Some(seen)) if seen.message == what => seen.place,
        _ => None,
    };
    // The payload's destructor may panic, and so might that of the second payload, which is
    // therefore leaked.
    if let Err(second) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
    Cause { what, place }
}
