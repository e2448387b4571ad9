//! The job behind an event.

use super::Job;
use kokkos_core::Result;
use kokkos_core::backend::Stamp;
use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Clock(OnceLock<Instant>);

impl Job for Arc<Clock> {
    unsafe fn run(&self, _: usize, _: Range<usize>) {
        self.0.get_or_init(Instant::now);
    }
}

impl Stamp for Clock {
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>> {
        let earlier = (earlier as &dyn Any)
            .downcast_ref::<Self>()
            .and_then(|clock| clock.0.get());
        Ok(self
            .0
            .get()
            .zip(earlier)
            .map(|(later, earlier)| later.saturating_duration_since(*earlier)))
    }
}
