//! What ran where, and when.

use super::observers;
use crate::base::Result;
use crate::runtime::order::Ticket;
use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A kind of activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Category {
    /// The user's, or the library's own.
    Kernel,
    /// Between views.
    Copy,
    /// Of a file or a message.
    Transfer,
    /// Of an instance for another, or of the host.
    Wait,
    /// Of a kernel for a GPU.
    Compilation,
    /// One that the user named.
    Region,
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A row of the trace: an instance or a host thread.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub(super) number: u32,
    pub(super) kind: &'static str,
}

impl Track {
    /// One that nothing else has.
    pub fn new(kind: &'static str) -> Self {
        static LAST: AtomicU32 = AtomicU32::new(0);
        Self {
            number: LAST.fetch_add(1, Ordering::Relaxed).wrapping_add(1),
            kind,
        }
    }
}

thread_local! {
    static HOST_TRACK: Track = Track::new("Host thread");
    static CURRENT: Cell<Option<Activity>> = const { Cell::new(None) };
}

/// Something that takes time.
#[derive(Clone, Debug)]
pub struct Activity {
    pub(super) category: Category,
    pub(super) label: Arc<str>,
}

fn takes_times() -> bool {
    observers().is_some_and(|observers| observers.takes_times())
}

impl Activity {
    pub(super) fn new(category: Category, label: &str) -> Self {
        Self {
            category,
            label: label.into(),
        }
    }

    /// What this thread is queueing, if times are being taken.
    #[inline]
    pub fn current() -> Option<Self> {
        observers()?;
        let current = CURRENT.try_with(Cell::take).ok()??;
        CURRENT.set(Some(current.clone()));
        Some(current)
    }

    /// An instance's wait for another, if times are being taken.
    #[inline]
    pub fn waiting() -> Option<Self> {
        takes_times().then(|| Self::new(Category::Wait, "wait for another instance"))
    }

    /// Makes it current while `enqueue` runs. Work that gives no ticket was done on the host.
    pub(super) fn during(
        &self,
        enqueue: &mut dyn FnMut() -> Result<Option<Ticket>>,
    ) -> Result<Option<Ticket>> {
        let swap = |activity| {
            CURRENT
                .try_with(|current| current.replace(activity))
                .ok()
                .flatten()
        };
        let (outer, start, outcome) = (swap(Some(self.clone())), Instant::now(), enqueue());
        swap(outer);
        if let (Ok(None), Ok(track)) = (&outcome, HOST_TRACK.try_with(|track| *track)) {
            self.report(track, start, Instant::now());
        }
        outcome
    }

    /// Tells when it ran.
    pub fn report(&self, track: Track, start: Instant, end: Instant) {
        let Some(observers) = observers() else { return };
        observers
            .trace
            .iter()
            .for_each(|trace| trace.lock().add(self, track, start, end));
        observers.profile.iter().for_each(|profile| {
            profile
                .lock()
                .add(self, end.saturating_duration_since(start))
        });
    }
}

/// An activity that the host's clock times.
#[derive(Debug)]
pub struct Lap {
    activity: Activity,
    track: Track,
    start: OnceLock<Instant>,
}

impl Lap {
    /// One that has not started.
    pub fn new(activity: Activity, track: Track) -> Self {
        Self {
            activity,
            track,
            start: OnceLock::new(),
        }
    }

    pub(crate) fn of_transfer(track: Track, label: fmt::Arguments<'_>) -> Option<Self> {
        takes_times()
            .then(|| Self::new(Activity::new(Category::Transfer, &label.to_string()), track))
    }

    /// Only the first call counts.
    pub fn start(&self) {
        self.start.get_or_init(Instant::now);
    }

    /// Reports it, if it has started.
    pub fn stop(&self) {
        self.start
            .get()
            .into_iter()
            .for_each(|&start| self.activity.report(self.track, start, Instant::now()));
    }
}

/// Stops when it is dropped.
#[derive(Debug)]
pub struct HostLap(Lap);

impl Drop for HostLap {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Times what this thread does next, if times are being taken.
#[inline]
pub fn on_host(category: Category, label: &str) -> Option<HostLap> {
    let track = takes_times().then(|| HOST_TRACK.try_with(|track| *track).ok())??;
    Some(HostLap(Lap {
        activity: Activity::new(category, label),
        track,
        start: Instant::now().into(),
    }))
}
