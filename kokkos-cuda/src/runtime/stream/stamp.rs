//! Events that carry a time.

use crate::runtime::device::Device;
use crate::runtime::driver::{Event, Stream, call, check};
use cudarc::driver::sys;
use kokkos_core::backend::Stamp;
use kokkos_core::{Error, ErrorKind, Result};
use std::any::Any;
use std::time::Duration;

pub(crate) struct TimedEvent {
    device: &'static Device,
    pub(crate) event: Event,
}

impl TimedEvent {
    /// The present end of `stream`, which is alive and of this device.
    pub(crate) fn on(device: &'static Device, stream: Stream) -> Result<Self> {
        let entered = device.context.enter()?;
        let this = Self {
            device,
            event: entered.new_event(sys::CUevent_flags::CU_EVENT_DEFAULT)?,
        };
        // SAFETY: the event and the stream are alive, and their context is current.
        unsafe { call!(cuEventRecord(this.event.0, stream.0)) }.map(|()| this)
    }

    /// The time from `earlier`, on the same device. Both have happened.
    pub(crate) fn after(&self, earlier: &Self) -> Result<Duration> {
        type ElapsedTime =
            unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult;
        let _entered = self.device.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: the type is that of cuda.h, and both events are alive. cudarc binds only a later version
        // of the function, which CUDA 12.0 lacks.
        unsafe {
            let elapsed = sys::culib().get::<ElapsedTime>("cuEventElapsedTime");
            let elapsed = elapsed.map_err(|error| {
                Error::new(
                    ErrorKind::Device,
                    format!("the driver cannot time events: {error}"),
                )
            })?;
            check(
                "cuEventElapsedTime",
                elapsed(&mut milliseconds, earlier.event.0, self.event.0),
            )?;
        }
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}

impl Stamp for TimedEvent {
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>();
        earlier
            .filter(|earlier| earlier.device.ordinal == self.device.ordinal)
            .map(|earlier| self.after(earlier))
            .transpose()
    }
}

impl Drop for TimedEvent {
    fn drop(&mut self) {
        if crate::runtime::driver::check_process().is_err() {
            return;
        }
        // SAFETY: the event is this value's own, and the driver keeps it until it has happened.
        unsafe { sys::cuEventDestroy_v2(self.event.0) };
    }
}
