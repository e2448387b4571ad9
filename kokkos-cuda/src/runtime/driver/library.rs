//! Loads and starts the driver, once in a process.

use super::api;
use super::status::{NO_DEVICE, STUB_LIBRARY, SUCCESS, Status, explain};
use kokkos_core::fork::Process;
use kokkos_core::{Error, ErrorKind, Result};
use std::path::Path;
use std::sync::OnceLock;

/// CUDA 12.0. The driver writes a version as 1000 × major + 10 × minor.
const OLDEST_VERSION: i32 = 12_000;

/// How the attempt to start the driver ended. The numbers are the driver's version.
#[derive(Clone, Copy)]
enum State {
    Missing,
    TooOld(i32),
    Failed(Status),
    Ready(i32),
}

/// The process in which the driver was started.
static OWNER: OnceLock<Process> = OnceLock::new();

/// Fails in a child after `fork`. The driver's state and threads stay with the parent, and cannot
/// be made anew.
#[inline]
pub(crate) fn check_process() -> Result<()> {
    if OWNER.get().is_none_or(|owner| owner.is_current()) {
        return Ok(());
    }
    let message = "CUDA was started before a `fork`, so this child cannot use it; fork before the \
                   first use of a GPU, or start the child with `std::process::Command`";
    Err(Error::new(ErrorKind::Unavailable, message))
}

fn state() -> State {
    static STATE: OnceLock<State> = OnceLock::new();
    *STATE.get_or_init(start)
}

fn start() -> State {
    if api::library().is_none() {
        return State::Missing;
    }
    OWNER.get_or_init(Process::current);
    // SAFETY: the library is present, and every version of it has this function.
    let status = unsafe { api::cuInit(0) };
    let mut version = 0;
    // SAFETY: as above.
    unsafe { api::cuDriverGetVersion(&mut version) };
    match status {
        // The toolkit has a stub with the driver's name, which is only for linking against.
        STUB_LIBRARY => State::Missing,
        SUCCESS if version < OLDEST_VERSION => State::TooOld(version),
        SUCCESS => State::Ready(version),
        _ => State::Failed(status),
    }
}

/// Whether the machine shows this process a GPU, usable or not.
pub(crate) fn gpu_is_present() -> bool {
    match state() {
        // A container can have the GPU's device file and lack the driver's library.
        State::Missing => Path::new("/dev/nvidiactl").exists(),
        State::Failed(NO_DEVICE) => false,
        _ => true,
    }
}

fn major_and_minor(version: i32) -> (i32, i32) {
    (version / 1000, version % 1000 / 10)
}

/// Loads the driver, and gives the newest version of CUDA that it supports.
pub(crate) fn initialise() -> Result<(i32, i32)> {
    check_process()?;
    let problem = match state() {
        State::Ready(version) => return Ok(major_and_minor(version)),
        State::Missing => String::from(
            "the NVIDIA driver (libcuda) was not found; install it, or add its folder to \
             LD_LIBRARY_PATH",
        ),
        State::TooOld(version) => {
            let (major, minor) = major_and_minor(version);
            format!(
                "the NVIDIA driver supports only CUDA {major}.{minor}; upgrade it to 525 or later"
            )
        }
        State::Failed(NO_DEVICE) => {
            String::from("no GPU is visible; check CUDA_VISIBLE_DEVICES and `nvidia-smi`")
        }
        State::Failed(status) => {
            let reason = explain(status);
            format!("the NVIDIA driver cannot start: {reason}; check that `nvidia-smi` works")
        }
    };
    let message = format!("{problem}, or run on the CPU with KOKKOS_BACKEND=threads");
    Err(Error::new(ErrorKind::Unavailable, message))
}
