//! The job behind an event.

use super::Job;
use kokkos_core::Result;
use kokkos_core::backend::Stamp;
use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The time at which its job ran, once it has.
#[derive(Default)]
pub(crate) struct Clock(OnceLock<Instant>);

impl Job for Arc<Clock> {
    unsafe fn run(&self, _: usize, _: Range<usize>) {
        self.0.get_or_init(Instant::now);
    }
}

impl Stamp for Clock {
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>> {
        // Another back end's clock cannot be compared with this one.
        let Some(earlier) = (earlier as &dyn Any).downcast_ref::<Self>() else {
            return Ok(None);
        };
        let Some(start) = earlier.0.get() else {
            return Ok(None);
        };
        Ok(self
            .0
            .get()
            .map(|end| end.saturating_duration_since(*start)))
    }
}
