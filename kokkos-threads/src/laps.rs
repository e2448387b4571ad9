//! Timing one task, for a profile or a trace.

use kokkos_core::observe::{Activity, Lap, Track};

/// The timers of one task. It is empty unless times are being taken, and then costs only a branch.
pub(crate) struct Laps(Option<Box<Timers>>);

struct Timers {
    /// The time for which the task has its queue's turn, but waits for other queues.
    waiting: Lap,
    /// The time for which it runs. An event has no work to time.
    working: Option<Lap>,
}

impl Laps {
    /// The timers of the work that this thread is queueing on `track`.
    #[inline]
    pub(crate) fn new(track: Track) -> Self {
        Self::of(track, Activity::current)
    }

    /// The timers of some `activity`, which is asked for only if times are being taken.
    #[inline]
    pub(crate) fn of(track: Track, activity: impl FnOnce() -> Option<Activity>) -> Self {
        let Some(waiting) = Activity::waiting() else {
            return Self(None);
        };
        Self(Some(Box::new(Timers {
            waiting: Lap::new(waiting, track),
            working: activity().map(|activity| Lap::new(activity, track)),
        })))
    }

    /// The work that is timed, if any is.
    pub(crate) fn activity(&self) -> Option<&Activity> {
        self.0.as_ref()?.working.as_ref().map(Lap::activity)
    }

    /// Only the first call counts, so a wait for several queues in a row is reported as one.
    pub(crate) fn start_waiting(&self) {
        if let Some(timers) = &self.0 {
            timers.waiting.start();
        }
    }

    /// Reports the wait, if there was one.
    pub(crate) fn stop_waiting(&self) {
        if let Some(timers) = &self.0 {
            timers.waiting.stop();
        }
    }

    /// Every thread that joins the task calls this, and only the first call counts.
    pub(crate) fn start_working(&self) {
        if let Some(timers) = &self.0
            && let Some(working) = &timers.working
        {
            working.start();
        }
    }

    /// Reports the work.
    pub(crate) fn stop_working(&self) {
        if let Some(timers) = &self.0
            && let Some(working) = &timers.working
        {
            working.stop();
        }
    }
}
