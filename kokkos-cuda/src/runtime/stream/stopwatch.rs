//! When work really ran, on the host's clock, from events on either side of it.

use crate::runtime::Device;
use crate::runtime::driver::{Stream, call};
use crate::runtime::stream::stamp::TimedEvent;
use kokkos_core::Result;
use kokkos_core::observe::{Activity, Track};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The driver gives intervals as 32-bit floats, and the two clocks drift apart.
const ANCHOR_LIFE: Duration = Duration::from_secs(1);

/// One moment on both clocks.
struct Anchor {
    event: TimedEvent,
    instant: Instant,
}

/// A device's latest anchor, and the idle stream that it is taken on.
#[derive(Default)]
pub(crate) struct Clock(Mutex<Option<(Stream, Arc<Anchor>)>>);

impl Clock {
    fn anchor(&self, device: &'static Device) -> Result<Arc<Anchor>> {
        let mut latest = self.0.lock();
        let stream = match &*latest {
            Some((_, anchor)) if anchor.instant.elapsed() < ANCHOR_LIFE => {
                return Ok(anchor.clone());
            }
            Some((stream, _)) => *stream,
            None => device.context.enter()?.new_stream()?,
        };
        let event = TimedEvent::on(device, stream)?;
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(event.event.0))? };
        Ok(latest
            .insert((
                stream,
                Arc::new(Anchor {
                    event,
                    instant: Instant::now(),
                }),
            ))
            .1
            .clone())
    }
}

pub(crate) struct Stopwatch {
    activity: Activity,
    anchor: Arc<Anchor>,
    start: TimedEvent,
    end: Option<TimedEvent>,
}

impl Stopwatch {
    /// Times `activity` from the present end of `stream`. A failure here is left for the work to meet.
    #[inline]
    pub(crate) fn start(
        activity: Option<Activity>,
        device: &'static Device,
        stream: Stream,
    ) -> Option<Box<Self>> {
        let (activity, anchor) = (activity?, device.clock.anchor(device).ok()?);
        Some(Box::new(Self {
            activity,
            anchor,
            start: TimedEvent::on(device, stream).ok()?,
            end: None,
        }))
    }

    pub(crate) fn stop(mut self: Box<Self>, device: &'static Device, stream: Stream) -> Box<Self> {
        self.end = TimedEvent::on(device, stream).ok();
        self
    }

    /// Both events have happened. Nothing starts before `earliest`, which this moves on: anchors differ a little.
    pub(crate) fn report(&self, track: Track, earliest: &mut Option<Instant>) {
        let instant =
            |event: &TimedEvent| Some(self.anchor.instant + event.after(&self.anchor.event).ok()?);
        if let Some((start, end)) = instant(&self.start).zip(self.end.as_ref().and_then(instant)) {
            let start = earliest.map_or(start, |earliest| {
                start.max(earliest + Duration::from_nanos(2))
            });
            self.activity
                .report(track, start, *earliest.insert(end.max(start)));
        }
    }
}
