//! What a job needs of the threads that run it.

use kokkos_core::backend::Launch;
use kokkos_core::fault::{self, Cause};
use kokkos_core::{float_mode, stack};
use kokkos_ir::syntax::KernelSyntax;

/// The default suits the library's own jobs, such as copies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub(crate) code: Code,
    /// The size of the values that the job moves about on the stack.
    value_bytes: usize,
}

/// What a job may call.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Code {
    /// Only the library and marked functions, which cannot tell one thread from another.
    #[default]
    Closed,
    /// A `host_kernel!`, which may start threads, call rayon or change the floating-point mode.
    Host,
    /// A `host_kernel!` that one of rayon's threads launched. [`crate::runner`] says why that
    /// matters.
    HostFromRayon,
}

impl Needs {
    /// The needs of a kernel. This must be called on the thread that launches it.
    #[inline]
    pub(crate) fn of(launch: &Launch<'_>, syntax: &KernelSyntax) -> Self {
        let code = if !syntax.is_host_only {
            Code::Closed
        } else if rayon_core::current_thread_index().is_some() {
            Code::HostFromRayon
        } else {
            Code::Host
        };
        Self {
            code,
            value_bytes: launch.value_bytes,
        }
    }

    /// The needs of running this job and `other` in turn. Neither is a host kernel.
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            value_bytes: self.value_bytes.max(other.value_bytes),
            ..self
        }
    }

    /// Calls `work`, which runs parts of the job, with enough stack.
    #[inline]
    pub(crate) fn with_stack<T>(self, work: impl FnOnce() -> T) -> T {
        stack::with_room(self.value_bytes, work)
    }

    /// Runs a part of the job, and turns its panic into the cause of a fault.
    pub(crate) fn catch(self, part: &mut dyn FnMut()) -> Result<(), Cause> {
        let outcome = fault::catch(part);
        self.restore_arithmetic();
        outcome
    }

    /// Undoes any change that the kernel's body has made to the floating-point mode.
    #[inline]
    pub(crate) fn restore_arithmetic(self) {
        // Only a host kernel can change the mode, so no other kernel pays for the reset.
        if self.code != Code::Closed {
            float_mode::reset();
        }
    }
}
