//! The lowest layer: errors, and the state of the process and of its threads.

#[doc(hidden)]
pub mod env;
mod error;
mod explain;
#[doc(hidden)]
pub mod fault;
#[doc(hidden)]
pub mod float_mode;
#[doc(hidden)]
pub mod fork;
mod internal;
#[doc(hidden)]
pub mod stack;

pub use error::{Error, ErrorKind, Result};
pub use explain::explain_failure;
pub use internal::Internal;
