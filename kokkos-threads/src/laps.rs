//! The times of one task, when they are being taken.

use kokkos_core::observe::{Activity, Lap, Track};

/// The wait for other queues, and the work. An event has only the first.
pub(crate) struct Laps(Option<Box<(Lap, Option<Lap>)>>);

impl Laps {
    /// For what this thread is queueing.
    #[inline]
    pub(crate) fn new(track: Track) -> Self {
        let lap = |activity| Lap::new(activity, track);
        Self(
            Activity::waiting()
                .map(|waiting| Box::new((lap(waiting), Activity::current().map(lap)))),
        )
    }

    pub(crate) fn start_waiting(&self) {
        self.0.iter().for_each(|laps| laps.0.start());
    }

    pub(crate) fn stop_waiting(&self) {
        self.0.iter().for_each(|laps| laps.0.stop());
    }

    pub(crate) fn start_working(&self) {
        self.0.iter().flat_map(|laps| &laps.1).for_each(Lap::start);
    }

    pub(crate) fn stop_working(&self) {
        self.0.iter().flat_map(|laps| &laps.1).for_each(Lap::stop);
    }
}
