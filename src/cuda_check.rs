//! `KOKKOS_CHECK_CUDA`, with which each kernel that runs on the CPU is also compiled for a GPU.

use crate::Result;
use kokkos_core::backend::{Combining, DeviceCheck, Launch};
use kokkos_core::env;
use kokkos_core::kernel::AnyBody;

const VARIABLE: &str = "KOKKOS_CHECK_CUDA";

/// What the macros put in every kernel.
pub static CUDA_CHECK: DeviceCheck = DeviceCheck { is_wanted, compile };

fn is_wanted() -> Result<bool> {
    Ok(env::switch(VARIABLE)?.unwrap_or(false))
}

/// # Safety
/// The body's views are borrowed.
unsafe fn compile(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    combining: Option<&Combining>,
) -> Result<()> {
    #[cfg(feature = "cuda")]
    let outcome = kokkos_cuda::OfflineCompiler::shared().and_then(|compiler| {
        // SAFETY: the caller's promise.
        unsafe { compiler.compile(launch, body, combining) }
    });
    #[cfg(not(feature = "cuda"))]
    let outcome: Result<()> = {
        let _ = (body, combining);
        let message = "this program was built without the `cuda` feature of kokkos; enable it, or \
                       unset the variable";
        Err(crate::Error::new(crate::ErrorKind::Unavailable, message))
    };
    outcome.map_err(|error| {
        error.context(format_args!(
            "cannot compile kernel `{}` for a GPU, as {VARIABLE} asks",
            launch.label
        ))
    })
}
