//! Events that carry a time.

use crate::runtime::driver::{Context, Event, Stream, check_process};
use kokkos_core::Result;
use kokkos_core::backend::Stamp;
use std::any::Any;
use std::time::Duration;

/// An event that notes when it happened, and is destroyed when dropped.
pub(crate) struct TimedEvent {
    context: Context,
    event: Event,
}

impl TimedEvent {
    /// Marks the present end of `stream`, which belongs to `context`.
    pub(crate) fn record(context: Context, stream: Stream) -> Result<Self> {
        let entered = context.enter()?;
        // The event gets its owner first, so that a failure to record it destroys it.
        let timed = Self {
            context,
            event: Event::timed(&entered)?,
        };
        stream.record(timed.event)?;
        Ok(timed)
    }

    /// Waits until it has happened.
    pub(super) fn synchronize(&self) -> Result<()> {
        self.event.synchronize()
    }

    /// The time from `earlier`, on the same device. Both have happened.
    pub(super) fn after(&self, earlier: &Self) -> Result<Duration> {
        let entered = self.context.enter()?;
        self.event.since(earlier.event, &entered)
    }
}

impl Stamp for TimedEvent {
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>> {
        // Each device has its own clock, and its own context.
        match (earlier as &dyn Any).downcast_ref::<Self>() {
            Some(earlier) if earlier.context == self.context => Ok(Some(self.after(earlier)?)),
            _ => Ok(None),
        }
    }
}

impl Drop for TimedEvent {
    fn drop(&mut self) {
        // After a `fork`, the event is the parent's.
        if check_process().is_ok() {
            // SAFETY: no copy of the handle leaves this value.
            unsafe { self.event.destroy() };
        }
    }
}
