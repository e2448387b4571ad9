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
    /// A kernel of the user's, or of the library's own.
    Kernel,
    /// A copy between views.
    Copy,
    /// A transfer of a file or a message.
    Transfer,
    /// A wait of an instance for another, or of the host.
    Wait,
    /// The compilation of a kernel for a GPU.
    Compilation,
    /// A part of the program that the user named.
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
    /// A track that nothing else has. The trace shows `kind` as its name.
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
    /// The activity of the work that this thread is queueing.
    static CURRENT: Cell<Option<Activity>> = const { Cell::new(None) };
}

/// This thread's track, unless the thread is ending.
fn host_track() -> Option<Track> {
    HOST_TRACK.try_with(|track| *track).ok()
}

/// Makes `activity` the current one of this thread, and returns the one that was.
fn replace_current(activity: Option<Activity>) -> Option<Activity> {
    // A thread-local's destructor may launch a kernel when `CURRENT` is gone already.
    CURRENT
        .try_with(|current| current.replace(activity))
        .ok()
        .flatten()
}

/// Something that takes time.
#[derive(Clone, Debug)]
pub struct Activity {
    pub(super) category: Category,
    pub(super) label: Arc<str>,
    /// If it is several pieces of work that ran as one, their labels.
    pub(super) parts: Option<Arc<[Arc<str>]>>,
    /// The batch that held it.
    pub(super) batch: Option<BatchNumber>,
}

/// Tells the pieces that a batch started together from all others.
#[derive(Clone, Copy, Debug)]
pub struct BatchNumber(pub(super) u32);

impl BatchNumber {
    /// One that nothing else has.
    pub fn next() -> Self {
        static LAST: AtomicU32 = AtomicU32::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed).wrapping_add(1))
    }
}

/// How several pieces of work ran as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    /// Each index went through one after the other.
    Fused,
    /// They are independent, and shared the threads.
    SideBySide,
}

fn takes_times() -> bool {
    observers().is_some_and(|observers| observers.takes_times())
}

impl Activity {
    pub(super) fn new(category: Category, label: &str) -> Self {
        Self {
            category,
            label: label.into(),
            parts: None,
            batch: None,
        }
    }

    /// The activity of `pieces` that `batch` has run as one, unless there are none.
    pub fn of_batch<'a>(
        pieces: impl Iterator<Item = &'a Self>,
        joining: Joining,
        batch: BatchNumber,
    ) -> Option<Self> {
        let pieces: Vec<&Self> = pieces.collect();
        let mut joined = Self::clone(pieces.first()?);
        joined.batch = Some(batch);
        if pieces.len() > 1 {
            let labels: Arc<[_]> = pieces.iter().map(|piece| piece.label.clone()).collect();
            let separator = match joining {
                Joining::Fused => " + ",
                Joining::SideBySide => " | ",
            };
            joined.category = Category::Kernel;
            joined.label = labels.join(separator).into();
            joined.parts = Some(labels);
        }
        Some(joined)
    }

    /// What this thread is queueing, if times are being taken.
    #[inline]
    pub fn current() -> Option<Self> {
        observers()?;
        // A `Cell` lends no reference, so the activity is taken out and a clone is put back.
        let current = replace_current(None)?;
        CURRENT.set(Some(current.clone()));
        Some(current)
    }

    /// An instance's wait for another, if times are being taken.
    #[inline]
    pub fn waiting() -> Option<Self> {
        if !takes_times() {
            return None;
        }
        Some(Self::new(Category::Wait, "wait for another instance"))
    }

    /// Makes it current while `enqueue` runs.
    pub(super) fn during(
        &self,
        enqueue: &mut dyn FnMut() -> Result<Option<Ticket>>,
    ) -> Result<Option<Ticket>> {
        let outer = replace_current(Some(self.clone()));
        let start = Instant::now();
        let outcome = enqueue();
        replace_current(outer);
        // Work that has no ticket was done here on the host, so no back end will report it.
        if let Ok(None) = outcome
            && let Some(track) = host_track()
        {
            self.report(track, start, Instant::now());
        }
        outcome
    }

    /// Tells the trace and the profile where and when it ran.
    pub fn report(&self, track: Track, start: Instant, end: Instant) {
        let Some(observers) = observers() else {
            return;
        };
        if let Some(trace) = &observers.trace {
            trace.lock().add(self, track, start, end);
        }
        if let Some(profile) = &observers.profile {
            profile
                .lock()
                .add(self, end.saturating_duration_since(start));
        }
    }
}

/// An activity that the host's clock times, as a stopwatch does.
#[derive(Debug)]
pub struct Lap {
    activity: Activity,
    track: Track,
    start: OnceLock<Instant>,
}

impl Lap {
    /// A lap that has not started.
    pub fn new(activity: Activity, track: Track) -> Self {
        Self {
            activity,
            track,
            start: OnceLock::new(),
        }
    }

    /// The lap of a transfer, if times are being taken. Only then is `label` formatted.
    pub(crate) fn of_transfer(track: Track, label: fmt::Arguments<'_>) -> Option<Self> {
        if !takes_times() {
            return None;
        }
        let activity = Activity::new(Category::Transfer, &label.to_string());
        Some(Self::new(activity, track))
    }

    /// What it times.
    pub fn activity(&self) -> &Activity {
        &self.activity
    }

    /// Starts the clock. Only the first call counts, so each thread that shares the work may call
    /// this.
    pub fn start(&self) {
        self.start.get_or_init(Instant::now);
    }

    /// Reports it, if it has started.
    pub fn stop(&self) {
        if let Some(&start) = self.start.get() {
            self.activity.report(self.track, start, Instant::now());
        }
    }
}

/// A lap on this thread's track, which stops when it is dropped.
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
    if !takes_times() {
        return None;
    }
    let track = host_track()?;
    Some(HostLap(Lap {
        activity: Activity::new(category, label),
        track,
        start: Instant::now().into(),
    }))
}
