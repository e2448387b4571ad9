//! Turns the driver's statuses into errors.

use cudarc::driver::sys::{self, CUresult};
use kokkos_core::{Error, ErrorKind, Result};
use std::ffi::CStr;

pub(super) const SUCCESS: CUresult = CUresult::CUDA_SUCCESS;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::runtime::driver::status::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}
pub(super) use call;

/// Fails unless `status`, which the driver's `function` returned, is success.
#[inline]
pub(super) fn check(function: &str, status: CUresult) -> Result<()> {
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
    outcome.map_err(|error| failure(function, error.0))
}

#[cold]
fn failure(function: &str, status: CUresult) -> Error {
    if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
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
fn loses_the_context(status: CUresult) -> bool {
    matches!(status as u32, 700 | 702 | 710 | 714..=719)
}

/// The driver's own words for `status`, and its number.
pub(super) fn explain(status: CUresult) -> String {
    let mut address = std::ptr::null();
    // SAFETY: a status came from the driver, so that is loaded. On success the address is that of
    // a static C string.
    let text = unsafe {
        if sys::cuGetErrorString(status, &mut address) == SUCCESS {
            CStr::from_ptr(address)
        } else {
            c"unknown error"
        }
    };
    format!("{} (error {})", text.to_string_lossy(), status as u32)
}
