//! The one error type.

use std::fmt;
use std::sync::Arc;

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, to which labelled thing, and what to do about it.
///
/// `Debug` prints the same sentence as `Display`, so returning it from `main` reads well.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::<f64>::zeros(&space, "x", [3])?;
/// let error = parallel_reduce("sum", space.range(0..4), Sum, kernel!(|i| x[i])).unwrap_err();
/// assert_eq!(error.kind(), kokkos::ErrorKind::Fault);
/// assert!(error.to_string().contains("`x`"));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    kind: ErrorKind,
    /// It is shared, because one fault may be the error of many reads and of a fence.
    message: Arc<str>,
}

/// The class of an [`Error`], for programs that react to it.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let outcome = View::from_slice(&space, "x", [3], &[1, 2]);
/// assert_eq!(outcome.unwrap_err().kind(), kokkos::ErrorKind::ShapeMismatch);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A range, index, weight or extent that makes no sense.
    InvalidArgument,
    /// Two shapes that must be equal differ.
    ShapeMismatch,
    /// A view is in memory that the call cannot reach.
    WrongMemory,
    /// Host, pinned or device memory is exhausted.
    OutOfMemory,
    /// An environment variable has a value that makes no sense.
    Environment,
    /// A driver, library, device or thread is missing.
    Unavailable,
    /// A kernel failed while it ran: an index out of bounds, a division by zero, an overflow.
    Fault,
    /// The driver or the device's compiler reported a failure.
    Device,
    /// The system could not open, read or write a file, or a message could not be delivered.
    Io,
    /// Stored or received data is damaged, incomplete, or not of the type asked for.
    InvalidData,
}

impl Error {
    /// An error of this kind. The message says what happened, to what, and what to do about it.
    #[doc(hidden)]
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Arc<str>>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    #[cold]
    pub(crate) fn invalid(message: String) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// The same error, introduced by what was being attempted.
    #[doc(hidden)]
    #[cold]
    pub fn context(self, attempt: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{attempt}: {}", self.message))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Without the conversion below, rustc infers the error of a closure from the `?` after its call.
/// Programs rely on that, which is why the conversion needs a feature.
///
/// ```
/// let twice = || {
///     let space = kokkos::Threads::with_threads(1)?;
///     Ok(2 * kokkos::ExecutionSpace::concurrency(&space))
/// };
/// assert_eq!(twice()?, 2);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[cfg(all(doctest, not(feature = "io-error")))]
struct ClosuresNeedNoErrorType;

/// With the feature `io-error`, which `kokkos-io` turns on, `?` works on the calls of `std::fs` too.
///
/// ```
/// fn settings() -> kokkos::Result<String> {
///     Ok(std::fs::read_to_string("no/such/file")?)
/// }
/// assert_eq!(settings().unwrap_err().kind(), kokkos::ErrorKind::Io);
/// ```
#[cfg(feature = "io-error")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}
