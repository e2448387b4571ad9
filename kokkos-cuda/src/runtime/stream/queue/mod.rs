//! A stream, and how far it has come.
//!
//! Each piece of work gets the next number, and an event is recorded behind it, sooner or later as
//! `events.rs` says. The device tells the host nothing by itself. The host learns that work has
//! finished by asking about its event, and since a stream runs in order, all earlier work has then
//! finished too. That work is *retired*: its faults, output and times are collected, and only then
//! does the timeline advance. So whoever sees that a ticket has finished also sees its fault.
//!
//! The lock is held while work is queued, which is quick unless a batch must compile a fused
//! kernel, but never while waiting for the device.
//! No thread holds the locks of two queues.

mod holding;

use super::events::MAX_SHARING;
use super::fault::Explainer;
use super::resources::StreamResources;
use super::stopwatch::Stopwatch;
use super::{Launcher, StreamPool, Submission};
use crate::runtime::driver::{Entered, Event, Stream, check_process};
use holding::Batches;
use kokkos_core::Result;
use kokkos_core::backend::{Issuer, Progress, Ticket, Timeline};
use kokkos_core::observe::{Activity, Track};
use parking_lot::{Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// One launch in this many also looks for finished work. Otherwise a program that never waits
/// would leave its views with long lists of work that seems unfinished.
const POLL_PERIOD: u64 = 64;

/// The work on one stream. Tickets keep it alive, so it can outlive its instance.
pub(crate) struct StreamQueue {
    pool: &'static StreamPool,
    /// The stream is alive only while the queue is open.
    pub(crate) stream: Stream,
    pub(crate) track: Track,
    timeline: Timeline,
    /// This is present until the instance is dropped, by which time all its work has finished.
    open: Mutex<Option<Open>>,
}

/// The state of a queue that still takes work.
struct Open {
    issuer: Issuer,
    resources: StreamResources,
    /// The kernels that have not been retired, oldest first.
    running_kernels: VecDeque<(Ticket, Explainer)>,
    /// Each comes with the number of the work that it ends with.
    stopwatches: VecDeque<(u64, Box<Stopwatch>)>,
    /// The end of the last interval that a stopwatch reported.
    last_timed: Option<Instant>,
    batches: Batches,
}

impl Open {
    /// The number of the latest work that is on the stream, and not held.
    fn started(&self) -> u64 {
        self.issuer.issued() - self.batches.held()
    }
}

/// Polls `is_done` until it holds: at full speed at first, then sparing the CPU more and more.
pub(crate) fn wait_until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        let waited = start.elapsed();
        if waited > Duration::from_millis(20) {
            // A nap in proportion to the wait lengthens that by only about 0.2%.
            std::thread::sleep((waited / 512).min(Duration::from_millis(1)));
        } else if waited > Duration::from_micros(100) {
            std::thread::yield_now();
        } else {
            std::hint::spin_loop();
        }
    }
    Ok(())
}

impl StreamQueue {
    /// A queue on `stream`, or on one from the pool.
    pub(crate) fn new(pool: &'static StreamPool, stream: Option<Stream>) -> Result<Arc<Self>> {
        let mut resources = pool.lend(&pool.context.enter()?)?;
        resources.events.restart();
        let queue = Arc::new(Self {
            pool,
            stream: stream.unwrap_or(resources.stream),
            track: Track::new("Cuda instance"),
            timeline: Timeline::default(),
            open: Mutex::new(None),
        });
        // The issuer refers back to the queue. `close` breaks that cycle.
        *queue.open.lock() = Some(Open {
            issuer: Issuer::new(queue.clone()),
            resources,
            running_kernels: VecDeque::new(),
            stopwatches: VecDeque::new(),
            last_timed: None,
            batches: Batches::default(),
        });
        Ok(queue)
    }

    /// The ordinal of its device.
    pub(crate) fn ordinal(&self) -> usize {
        self.pool.ordinal()
    }

    /// The ticket of the latest work, unless that is known to have finished.
    pub(crate) fn last_work(&self) -> Result<Option<Ticket>> {
        check_process()?;
        let guard = self.open.lock();
        Ok(guard.as_ref().and_then(|open| open.issuer.unfinished()))
    }

    /// Queues nothing but a ticket, which follows `after`.
    pub(crate) fn mark(&self, after: &[Ticket]) -> Result<Ticket> {
        self.enqueue_timed(after, false, || None, |_| Ok(None))
    }

    /// Times what this thread is queueing, from the present end of the stream.
    pub(crate) fn start_stopwatch(&self) -> Option<Box<Stopwatch>> {
        Stopwatch::start(Activity::current(), &self.pool.clock, self.stream)
    }

    /// Calls `act` with the stream once work `number` is on it, unless the instance is gone and the
    /// stream perhaps with it.
    pub(crate) fn behind<T>(&self, number: u64, act: impl FnOnce(Stream) -> T) -> Option<T> {
        check_process().ok()?;
        let mut guard = self.open.lock();
        let open = guard.as_mut()?;
        if number > open.started() {
            self.interrupt(open);
        }
        Some(act(self.stream))
    }

    /// The event after work `number`, unless that is known to have finished.
    ///
    /// The lock is released before the caller uses the event, so its slot may be reused meanwhile.
    /// The event then marks later work, and when it has happened this work has finished too.
    fn event(&self, number: u64) -> Result<Option<Event>> {
        match &mut *self.open.lock() {
            Some(open) => self.event_in(open, number),
            None => Ok(None),
        }
    }

    /// As [`event`](Self::event), for a caller that holds the lock. If there is no event behind the
    /// work yet, this records one.
    fn event_in(&self, open: &mut Open, number: u64) -> Result<Option<Event>> {
        if self.timeline.finished() >= number {
            return Ok(None);
        }
        if let Some(event) = open.resources.events.after(number) {
            return Ok(Some(event));
        }
        // Work is held only once all before it has an event, so this work is held if any is.
        self.interrupt(open);
        let entered = self.pool.context.enter()?;
        let events = &mut open.resources.events;
        let event = events.record(open.issuer.issued(), self.stream, &entered)?;
        Ok(Some(event))
    }

    /// Gives the work so far its event, so that nobody who waits for it waits for what comes next.
    fn end_sharing(&self, open: &mut Open) -> Result<()> {
        self.event_in(open, open.issuer.issued())?;
        Ok(())
    }

    /// Queues `work` behind `after`. For a user's kernel, `work` returns what explains its faults.
    pub(crate) fn enqueue(
        &self,
        after: &[Ticket],
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        self.enqueue_timed(after, false, || self.start_stopwatch(), work)
    }

    /// As [`enqueue`](Self::enqueue). It calls `start_stopwatch` just before the work, and stops
    /// what that gives just after. Work that `is_brief` may share its event with later work.
    pub(crate) fn enqueue_timed(
        &self,
        after: &[Ticket],
        is_brief: bool,
        start_stopwatch: impl FnOnce() -> Option<Box<Stopwatch>>,
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        self.with_place(after, |open, number, entered| {
            self.put_on_stream(open, number, entered, is_brief, start_stopwatch, work)
        })
    }

    /// Makes the stream follow `after`, and waits for room in the queue. Then `queue` gets the
    /// queue's state and the next number, whose ticket it issues.
    #[inline]
    fn with_place(
        &self,
        after: &[Ticket],
        queue: impl FnOnce(&mut Open, u64, &Entered) -> Result<Ticket>,
    ) -> Result<Ticket> {
        let entered = self.pool.context.enter()?;

        // Following another queue takes its lock, so this comes before taking our own.
        let mut waiting = None;
        for ticket in after {
            if !ticket.is_finished() {
                self.follow(ticket, &mut waiting, &entered)?;
            }
        }
        if let Some(stopwatch) = &mut waiting {
            stopwatch.stop(&self.pool.clock, self.stream);
        }

        // A full queue has no free slot until its oldest work has finished. Another thread may
        // take that slot while the lock is released, hence the loop.
        let mut guard = self.open.lock();
        while let Some(oldest) = guard.as_ref().and_then(|open| open.issuer.obstacle()) {
            MutexGuard::unlocked(&mut guard, || self.wait(oldest))?;
        }
        let open = guard.as_mut().expect("only a live instance queues work");
        let number = open.issuer.issued() + 1;
        if number.is_multiple_of(POLL_PERIOD) {
            self.catch_up(open, open.started())?;
        }
        open.resources.events.prepare(number, &entered)?;
        if let Some(stopwatch) = waiting {
            open.stopwatches.push_back((number, stopwatch));
        }
        queue(open, number, &entered)
    }

    /// Queues `work`, which is to have this `number`, while nothing holds it back.
    #[inline]
    fn put_on_stream(
        &self,
        open: &mut Open,
        number: u64,
        entered: &Entered,
        is_brief: bool,
        start_stopwatch: impl FnOnce() -> Option<Box<Stopwatch>>,
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        if !is_brief || open.batches.held() > 0 {
            self.end_sharing(open)?;
        }
        let working = start_stopwatch();
        let explainer = work(Submission {
            stream: self.stream,
            launcher: Launcher::Stream(self.stream),
            number,
            resources: &mut open.resources,
            uses_workspace: &mut false,
            entered,
        })?;
        // SAFETY: nothing is held.
        unsafe { open.resources.free_outgrown(self.stream) };
        if let Some(mut stopwatch) = working {
            stopwatch.stop(&self.pool.clock, self.stream);
            open.stopwatches.push_back((number, stopwatch));
        }

        let events = &mut open.resources.events;
        if (!is_brief || number.is_multiple_of(MAX_SHARING))
            && let Err(error) = events.record(number, self.stream, entered)
        {
            // The work gets no ticket, so nobody could wait for it. It must not outlive this call.
            let _ = self.stream.synchronize();
            return Err(error);
        }
        let ticket = open.issuer.issue();
        if let Some(explainer) = explainer {
            open.running_kernels.push_back((ticket.clone(), explainer));
        }
        Ok(ticket)
    }

    /// Makes the stream's later work wait for `ticket`. The first wait on the device starts the
    /// stopwatch `waiting`.
    fn follow(
        &self,
        ticket: &Ticket,
        waiting: &mut Option<Box<Stopwatch>>,
        _: &Entered,
    ) -> Result<()> {
        let Some(other) = ticket.queue::<Self>() else {
            // The work is another back end's, which only the host can wait for.
            return ticket.wait();
        };
        if std::ptr::eq(other, self) {
            return Ok(());
        }
        let Some(event) = other.event(ticket.number())? else {
            return Ok(());
        };
        if let Some(open) = &mut *self.open.lock() {
            self.end_sharing(open)?;
        }
        if waiting.is_none() {
            *waiting = Stopwatch::start(Activity::waiting(), &self.pool.clock, self.stream);
        }
        self.stream.wait_for_event(event)
    }

    /// Retires much of the finished work up to number `last`, with few questions to the driver.
    ///
    /// The newest work has probably not finished, so the first question is about the work 7/8 of
    /// the way there, and each miss halves the distance. If nothing is known to have finished and
    /// `last` is 255, it asks about 223, 111 and 55, and stops at the first that has finished.
    fn catch_up(&self, open: &mut Open, last: u64) -> Result<()> {
        let known = self.timeline.finished();
        let mut distance = last.saturating_sub(known) * 7 / 8;
        while distance >= POLL_PERIOD / 2 {
            let number = known + distance;
            if let Some(event) = self.event_in(open, number)?
                && event.has_happened()?
            {
                self.retire(open, number);
                break;
            }
            distance /= 2;
        }
        Ok(())
    }

    /// Notes that the work up to `number` has finished, and collects its faults.
    pub(crate) fn observe_finished(&self, number: u64) {
        if let Some(open) = &mut *self.open.lock() {
            self.retire(open, number);
        }
    }

    fn retire(&self, open: &mut Open, number: u64) {
        let finished_kernels = open
            .running_kernels
            .partition_point(|(ticket, _)| ticket.number() <= number);
        for (ticket, explainer) in open.running_kernels.drain(..finished_kernels) {
            explainer.collect(&ticket, open.resources.used_reporting());
        }
        let finished_stopwatches = open
            .stopwatches
            .partition_point(|(last, _)| *last <= number);
        for (_, stopwatch) in open.stopwatches.drain(..finished_stopwatches) {
            stopwatch.report(self.track, &mut open.last_timed);
        }
        // Another thread may have retired later work already.
        self.timeline.advance(number.max(self.timeline.finished()));
    }

    /// Waits for everything on the stream, including what the owner of a borrowed stream put
    /// there. Only a live instance calls this.
    pub(crate) fn drain(&self) -> Result<()> {
        let _entered = self.pool.context.enter()?;
        // The count is taken first, since work that is queued during the wait may not finish.
        let mut issued = 0;
        if let Some(open) = &mut *self.open.lock() {
            // The driver notices the end of a stream sooner if there is an event at it.
            self.end_sharing(open)?;
            issued = open.issuer.issued();
        }
        self.stream.synchronize()?;
        self.observe_finished(issued);
        Ok(())
    }

    /// Waits for the work, and gives the resources back.
    pub(crate) fn close(&self) {
        if let Err(error) = self.drain() {
            eprintln!(
                "kokkos: an instance was dropped before its work was known to have finished: \
                 {error}"
            );
            // The device is lost. The queue stays open, so that reads of its views go on saying so.
            return;
        }
        let Some(open) = self.open.lock().take() else {
            return;
        };
        // Another thread may have queued a free on the stream since the drain.
        if self.stream.synchronize().is_ok() {
            self.pool.take_back(open.resources);
        }
    }
}

impl Progress for StreamQueue {
    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn poll(&self, number: u64) -> Result<bool> {
        check_process()?;
        let Some(event) = self.event(number)? else {
            return Ok(true);
        };
        let _entered = self.pool.context.enter()?;
        let has_finished = event.has_happened()?;
        if has_finished {
            self.observe_finished(number);
        }
        Ok(has_finished)
    }

    fn wait(&self, number: u64) -> Result<()> {
        wait_until(|| self.poll(number))
    }
}
