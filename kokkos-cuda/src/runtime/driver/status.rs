//! Turns the driver's statuses into errors.

use super::api;
use kokkos_core::{Error, ErrorKind, Result};
use std::ffi::CStr;

/// `CUresult`. Each new driver may add values, so it is no enum.
pub(super) type Status = u32;

pub(super) const SUCCESS: Status = 0;
const OUT_OF_MEMORY: Status = 2;
pub(super) const STUB_LIBRARY: Status = 34;
pub(super) const NO_DEVICE: Status = 100;
pub(super) const NOT_FOUND: Status = 500;
pub(super) const NOT_READY: Status = 600;
pub(super) const PEER_ACCESS_ALREADY_ENABLED: Status = 704;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::runtime::driver::status::check(
            stringify!($function),
            $crate::runtime::driver::api::$function($($argument),*),
        )
    };
}
pub(super) use call;

/// Fails unless `status`, which the driver's `function` returned, is success.
#[inline]
pub(super) fn check(function: &str, status: Status) -> Result<()> {
    if status == SUCCESS {
        Ok(())
    } else {
        Err(failure(function, status))
    }
}

/// Words the outcome of a call that cudarc made as if this back end had made it.
#[cfg(feature = "cudarc-019")]
pub(crate) fn check_cudarc(
    function: &str,
    outcome: Result<(), cudarc::driver::DriverError>,
) -> Result<()> {
    outcome.map_err(|error| failure(function, error.0 as Status))
}

#[cold]
fn failure(function: &str, status: Status) -> Error {
    if status == OUT_OF_MEMORY {
        let message = "memory is exhausted; drop other views, use smaller extents, or stop other \
                       programs on the GPU";
        return Error::new(ErrorKind::OutOfMemory, message);
    }
    let reason = explain(status);
    let mut message = format!("the CUDA driver failed in {function}: {reason}");
    if loses_the_context(status) {
        message += "; this process cannot use the GPU any more, so restart it";
    }
    Error::new(ErrorKind::Device, message)
}

/// Whether the driver's documentation says that no call succeeds after this status. These are an
/// illegal address, a timeout, a failed assertion, and the other ways in which a kernel crashes.
fn loses_the_context(status: Status) -> bool {
    matches!(status, 700 | 702 | 710 | 714..=719)
}

/// The driver's own words for `status`, and its number.
pub(super) fn explain(status: Status) -> String {
    let mut address = std::ptr::null();
    // SAFETY: on success the address is that of a static C string.
    let text = unsafe {
        if api::cuGetErrorString(status, &mut address) == SUCCESS {
            CStr::from_ptr(address)
        } else {
            c"unknown error"
        }
    };
    format!("{} (error {status})", text.to_string_lossy())
}
