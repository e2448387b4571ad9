//! Events, which mark a place in a stream. An event *happens* when the stream reaches that place.

use super::api;
use super::status::{NOT_READY, call, check};
use super::{Entered, Handle};
use cudarc::driver::sys::{self, CUevent_flags};
use kokkos_core::Result;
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
        let status = unsafe { api::cuEventQuery(self.raw()) };
        if status == NOT_READY {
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
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe {
            call!(cuEventElapsedTime(
                &mut milliseconds,
                earlier.raw(),
                self.raw()
            ))?
        };
        let seconds = f64::from(milliseconds.max(0.0)) / 1e3;
        Ok(Duration::from_secs_f64(seconds))
    }

    /// Gives the event up. The driver keeps it until it has happened.
    ///
    /// # Safety
    /// No copy of the handle is used afterwards.
    pub(crate) unsafe fn destroy(self) {
        // SAFETY: the caller's promise.
        unsafe { api::cuEventDestroy_v2(self.raw()) };
    }
}
