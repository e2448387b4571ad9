//! Keeps the hidden methods of public types and traits out of users' reach.

/// An argument that shows the caller to be one of our own crates or tests.
///
/// `#[doc(hidden)]` hides a method from the documentation, but not from the compiler. For example,
/// any function with `E: ExecutionSpace` sees the methods of `Backend`. A method that takes this
/// value can be called only by code that names a hidden module. The value has no size, so passing
/// it costs nothing.
// It must not implement `Default`, which would let a caller make one without naming it.
#[derive(Clone, Copy, Debug)]
pub struct Internal;
