//! Events, which mark a place in a stream. An event *happens* when the stream reaches that place.

use super::status::{call, check};
use super::{Entered, Handle};
use cudarc::driver::sys::{self, CUevent_flags, CUresult};
use kokkos_core::{Error, ErrorKind, Result};
use std::ptr;
use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) struct Event(Handle<sys::CUevent_st>);

impl Event {
    /// An event that only orders work, which is cheaper than one that takes the time.
    pub(crate) fn untimed(entered: &Entered) -> Result<Self> {
        Self::create(CUevent_flags::CU_EVENT_DISABLE_TIMING, entered)
    }

    /// An event that notes when it happened.
    pub(crate) fn timed(entered: &Entered) -> Result<Self> {
        Self::create(CUevent_flags::CU_EVENT_DEFAULT, entered)
    }

    fn create(flags: CUevent_flags, _: &Entered) -> Result<Self> {
        let mut event = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe { call!(cuEventCreate(&mut event, flags as u32))? };
        Ok(Self(Handle(event)))
    }

    pub(super) fn raw(self) -> sys::CUevent {
        self.0.0
    }

    /// Asks without waiting.
    #[inline]
    pub(crate) fn has_happened(self) -> Result<bool> {
        // SAFETY: the event is alive.
        let status = unsafe { sys::cuEventQuery(self.raw()) };
        if status == CUresult::CUDA_ERROR_NOT_READY {
            return Ok(false);
        }
        check("cuEventQuery", status)?;
        Ok(true)
    }

    /// Waits until it has happened.
    pub(crate) fn synchronize(self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(self.raw())) }
    }

    /// The time from `earlier`, or zero if that was later. Both are timed, and have happened.
    pub(crate) fn since(self, earlier: Self, _: &Entered) -> Result<Duration> {
        type ElapsedTime = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
        // cudarc binds only a later version of this function, which CUDA 12.0 lacks.
        const NAME: &str = "cuEventElapsedTime";

        // SAFETY: the type is that of cuda.h.
        let symbol = unsafe { sys::culib().get::<ElapsedTime>(NAME) };
        let elapsed_time = symbol.map_err(|error| {
            let message = format!("the driver cannot time events: {error}");
            Error::new(ErrorKind::Device, message)
        })?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        let status = unsafe { elapsed_time(&mut milliseconds, earlier.raw(), self.raw()) };
        check(NAME, status)?;
        let seconds = f64::from(milliseconds.max(0.0)) / 1e3;
        Ok(Duration::from_secs_f64(seconds))
    }

    /// Gives the event up. The driver keeps it until it has happened.
    ///
    /// # Safety
    /// No copy of the handle is used afterwards.
    pub(crate) unsafe fn destroy(self) {
        // SAFETY: the caller's promise.
        unsafe { sys::cuEventDestroy_v2(self.raw()) };
    }
}
