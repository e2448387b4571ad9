//! When work really ran, on the host's clock, from events on either side of it.
//!
//! The driver gives only the time between two events. So an *anchor* ties the clocks together: the
//! host records an event on an idle stream, waits for it, and reads its own clock. Any later event
//! happened at that instant plus its distance from the anchor's event.

use super::TimedEvent;
use crate::runtime::driver::{Context, Stream};
use kokkos_core::Result;
use kokkos_core::observe::{Activity, Track};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// An anchor is replaced at this age, because the driver gives distances as 32-bit floats and the
/// two clocks drift apart.
const ANCHOR_LIFE: Duration = Duration::from_secs(1);

/// The least time between two reported intervals of one queue.
const MIN_GAP: Duration = Duration::from_nanos(2);

/// One moment on both clocks.
struct Anchor {
    event: TimedEvent,
    instant: Instant,
}

impl Anchor {
    /// When `event` happened, on the host's clock.
    fn instant_of(&self, event: &TimedEvent) -> Option<Instant> {
        let distance = event.after(&self.event).ok()?;
        Some(self.instant + distance)
    }
}

/// One device's clock.
pub(super) struct Clock {
    context: Context,
    /// The idle stream that anchors are taken on, and the latest of them.
    latest: Mutex<Option<(Stream, Arc<Anchor>)>>,
}

impl Clock {
    pub(super) fn new(context: Context) -> Self {
        Self {
            context,
            latest: Mutex::default(),
        }
    }

    /// An anchor that is young enough.
    fn anchor(&self) -> Result<Arc<Anchor>> {
        let mut latest = self.latest.lock();
        let stream = match &*latest {
            Some((_, anchor)) if anchor.instant.elapsed() < ANCHOR_LIFE => {
                return Ok(anchor.clone());
            }
            Some((stream, _)) => *stream,
            None => Stream::new(&self.context.enter()?)?,
        };
        let event = TimedEvent::record(self.context, stream)?;
        event.synchronize()?;
        let anchor = Arc::new(Anchor {
            event,
            instant: Instant::now(),
        });
        *latest = Some((stream, anchor.clone()));
        Ok(anchor)
    }
}

/// Times one activity on a stream. A failure of the driver only loses the time: the work that is
/// being timed will meet the same failure, and report it.
pub(crate) struct Stopwatch {
    activity: Activity,
    anchor: Arc<Anchor>,
    start: TimedEvent,
    end: Option<TimedEvent>,
}

impl Stopwatch {
    /// Starts at the present end of `stream`. There is no activity unless someone is observing.
    #[inline]
    pub(super) fn start(
        activity: Option<Activity>,
        clock: &Clock,
        stream: Stream,
    ) -> Option<Box<Self>> {
        Some(Box::new(Self {
            activity: activity?,
            anchor: clock.anchor().ok()?,
            start: TimedEvent::record(clock.context, stream).ok()?,
            end: None,
        }))
    }

    /// Stops at the present end of `stream`.
    pub(super) fn stop(&mut self, clock: &Clock, stream: Stream) {
        self.end = TimedEvent::record(clock.context, stream).ok();
    }

    /// Reports the interval, once both its events have happened, and moves `last_end` to its end.
    pub(super) fn report(&self, track: Track, last_end: &mut Option<Instant>) {
        let start = self.anchor.instant_of(&self.start);
        let end = self
            .end
            .as_ref()
            .and_then(|end| self.anchor.instant_of(end));
        let (Some(mut start), Some(end)) = (start, end) else {
            return;
        };
        // Anchors disagree a little, which must not make the work of one stream seem to overlap.
        if let Some(last_end) = *last_end {
            start = start.max(last_end + MIN_GAP);
        }
        let end = end.max(start);
        *last_end = Some(end);
        self.activity.report(track, start, end);
    }
}
