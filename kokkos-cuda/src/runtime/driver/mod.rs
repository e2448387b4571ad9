//! Loading the driver, and turning its statuses into errors.
//!
//! cudarc panics at a missing library or symbol, so [`initialise`] comes before any other call, and only
//! functions that a CUDA 12.0 driver has are used.

use cudarc::driver::sys::{self, CUresult};
use kokkos_core::fork::Process;
use kokkos_core::{Error, ErrorKind, Result};
use std::ffi::CStr;
use std::sync::OnceLock;

pub(crate) const SUCCESS: CUresult = CUresult::CUDA_SUCCESS;
const OLDEST_VERSION: i32 = 12_000;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::runtime::driver::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(crate) use call;

/// A handle or address of the driver's, which any thread may use.
pub(crate) struct Handle<T>(pub(crate) *mut T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

// SAFETY: the driver's API is thread-safe, and this type never follows the pointer.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub(crate) type Stream = Handle<sys::CUstream_st>;
pub(crate) type Event = Handle<sys::CUevent_st>;

#[inline]
pub(crate) fn check(function: &str, status: CUresult) -> Result<()> {
    if status == SUCCESS {
        Ok(())
    } else {
        Err(failure(function, status))
    }
}

#[cold]
fn failure(function: &str, status: CUresult) -> Error {
    if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
        let cure = "drop other views, use smaller extents, or stop other programs on the GPU";
        return Error::new(
            ErrorKind::OutOfMemory,
            format!("memory is exhausted; {cure}"),
        );
    }
    // From an illegal address to a failed launch, the driver's documentation says that the context is lost.
    let is_lost = matches!(status as u32, 700 | 702 | 710 | 714..=719);
    let cure = if is_lost {
        "; this process cannot use the GPU any more, so restart it"
    } else {
        ""
    };
    Error::new(
        ErrorKind::Device,
        format!(
            "the CUDA driver failed in {function}: {}{cure}",
            explain(status)
        ),
    )
}

fn explain(status: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: a status came from the driver, so it is loaded. On success the text is a static C string.
    let text = unsafe {
        (sys::cuGetErrorString(status, &mut text) == SUCCESS).then(|| CStr::from_ptr(text))
    };
    format!(
        "{} (error {})",
        text.unwrap_or(c"unknown error").to_string_lossy(),
        status as u32
    )
}

#[derive(Clone, Copy)]
enum State {
    Missing,
    TooOld(i32),
    Failed(CUresult),
    Ready(i32),
}

/// Where the driver was started.
static OWNER: OnceLock<Process> = OnceLock::new();

/// Fails in a child after `fork`. The driver's state and threads stay with the parent, and cannot be made anew.
#[inline]
pub(crate) fn check_process() -> Result<()> {
    if OWNER.get().is_none_or(|owner| owner.is_current()) {
        return Ok(());
    }
    let message = "CUDA was started before a `fork`, so this child cannot use it; fork before the first use of a \
                   GPU, or start the child with `std::process::Command`";
    Err(Error::new(ErrorKind::Unavailable, message))
}

fn state() -> State {
    static STATE: OnceLock<State> = OnceLock::new();
    // SAFETY: the library is NVIDIA's, and every version of it has these two functions.
    *STATE.get_or_init(|| unsafe {
        if !sys::is_culib_present() {
            return State::Missing;
        }
        OWNER.get_or_init(Process::current);
        let mut version = 0;
        match (sys::cuInit(0), sys::cuDriverGetVersion(&mut version)) {
            (CUresult::CUDA_ERROR_STUB_LIBRARY, _) => State::Missing,
            (SUCCESS, _) if version < OLDEST_VERSION => State::TooOld(version),
            (SUCCESS, _) => State::Ready(version),
            (status, _) => State::Failed(status),
        }
    })
}

pub(crate) fn gpu_is_present() -> bool {
    match state() {
        State::Missing => std::path::Path::new("/dev/nvidiactl").exists(),
        State::Failed(CUresult::CUDA_ERROR_NO_DEVICE) => false,
        _ => true,
    }
}

/// Loads the driver, and gives the newest version of CUDA that it supports.
pub(crate) fn initialise() -> Result<(i32, i32)> {
    check_process()?;
    let problem = match state() {
        State::Ready(version) => return Ok((version / 1000, version % 1000 / 10)),
        State::Missing => {
            "the NVIDIA driver (libcuda) was not found; install it, or add its folder to LD_LIBRARY_PATH"
                .into()
        }
        State::TooOld(version) => {
            format!(
                "the NVIDIA driver supports only CUDA {}.{}; upgrade it to 525 or later",
                version / 1000,
                version % 1000 / 10
            )
        }
        State::Failed(CUresult::CUDA_ERROR_NO_DEVICE) => {
            "no GPU is visible; check CUDA_VISIBLE_DEVICES and `nvidia-smi`".into()
        }
        State::Failed(status) => {
            format!("the NVIDIA driver cannot start: {}; check that `nvidia-smi` works", explain(status))
        }
    };
    Err(Error::new(
        ErrorKind::Unavailable,
        format!("{problem}, or run on the CPU with KOKKOS_BACKEND=threads"),
    ))
}
