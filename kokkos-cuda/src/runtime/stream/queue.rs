//! A stream, and how far it has come.
//!
//! The lock is held while work is queued, which is quick, but never while waiting for the device. No
//! thread holds the locks of two queues.

use crate::runtime::device::{Device, Entered};
use crate::runtime::driver::{Event, SUCCESS, Stream, call, check, check_process};
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::resources::StreamResources;
use crate::runtime::stream::stopwatch::Stopwatch;
use cudarc::driver::sys::{self, CUresult};
use kokkos_core::Result;
use kokkos_core::backend::{Issuer, Progress, Ticket, Timeline};
use kokkos_core::observe::{Activity, Track};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// So often a launch also polls, which keeps the records of views short.
const POLL_PERIOD: u64 = 64;

pub(crate) struct StreamQueue {
    pub(crate) device: &'static Device,
    /// Alive while the queue is open.
    pub(crate) stream: Stream,
    pub(crate) track: Track,
    timeline: Timeline,
    /// Present until the instance is dropped, by which time all its work has finished.
    open: Mutex<Option<Open>>,
}

struct Open {
    issuer: Issuer,
    resources: StreamResources,
    running_kernels: VecDeque<(Ticket, Explainer)>,
    /// Each with the number of the work that it ends with.
    stopwatches: VecDeque<(u64, Box<Stopwatch>)>,
    last_timed: Option<Instant>,
}

/// A place in a stream, for one piece of work.
pub(crate) struct Submission<'a> {
    pub(crate) stream: Stream,
    pub(crate) number: u64,
    pub(crate) resources: &'a mut StreamResources,
    pub(crate) entered: &'a Entered,
}

/// Polls `is_done` until it holds: at full speed at first, then sparing the CPU more and more.
pub(crate) fn wait_until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        match start.elapsed() {
            waited if waited > Duration::from_millis(20) => {
                std::thread::sleep((waited / 512).min(Duration::from_millis(1)))
            }
            waited if waited > Duration::from_micros(100) => std::thread::yield_now(),
            _ => std::hint::spin_loop(),
        }
    }
    Ok(())
}

fn has_happened(event: Event) -> Result<bool> {
    // SAFETY: a kit's events are never destroyed.
    match unsafe { sys::cuEventQuery(event.0) } {
        CUresult::CUDA_ERROR_NOT_READY => Ok(false),
        status => check("cuEventQuery", status).map(|()| true),
    }
}

impl StreamQueue {
    /// A queue on `stream`, or on one of its own.
    pub(crate) fn new(device: &'static Device, stream: Option<Stream>) -> Result<Arc<Self>> {
        let resources = device.lend_kit(&device.context.enter()?)?;
        let stream = stream.unwrap_or(resources.stream);
        let queue = Arc::new(Self {
            device,
            stream,
            track: Track::new("Cuda instance"),
            timeline: Timeline::default(),
            open: Mutex::new(None),
        });
        *queue.open.lock() = Some(Open {
            issuer: Issuer::new(queue.clone()),
            resources,
            running_kernels: VecDeque::new(),
            stopwatches: VecDeque::new(),
            last_timed: None,
        });
        Ok(queue)
    }

    pub(crate) fn last_work(&self) -> Result<Option<Ticket>> {
        check_process()?;
        Ok(self
            .open
            .lock()
            .as_ref()
            .and_then(|open| open.issuer.unfinished()))
    }

    /// Queues nothing but a ticket, which follows `after`.
    pub(crate) fn mark(&self, after: &[Ticket]) -> Result<Ticket> {
        self.enqueue_timed(after, || None, |_| Ok(None))
    }

    /// Times what this thread is queueing, from the present end of the stream.
    pub(crate) fn stopwatch(&self) -> Option<Box<Stopwatch>> {
        Stopwatch::start(Activity::current(), self.device, self.stream)
    }

    /// Calls `act` with the stream, unless the instance is gone and the stream perhaps with it.
    pub(crate) fn while_open<T>(&self, act: impl FnOnce(Stream) -> T) -> Option<T> {
        check_process().ok()?;
        self.open.lock().as_ref().map(|_| act(self.stream))
    }

    /// The event after work `number`, unless that is known to have finished. If its slot is reused before
    /// the event is looked at, the work has finished too.
    fn event(&self, number: u64) -> Option<Event> {
        self.open
            .lock()
            .as_ref()
            .filter(|_| self.timeline.finished() < number)
            .map(|open| open.resources.event(number))
    }

    /// Queues `work` behind `after`. For a kernel, it returns what explains its faults.
    pub(crate) fn enqueue(
        &self,
        after: &[Ticket],
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        self.enqueue_timed(after, || self.stopwatch(), work)
    }

    /// As [`enqueue`](Self::enqueue), and stops what `stopwatch` gives after the work.
    pub(crate) fn enqueue_timed(
        &self,
        after: &[Ticket],
        stopwatch: impl FnOnce() -> Option<Box<Stopwatch>>,
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        let (entered, mut waiting) = (self.device.context.enter()?, None);
        for ticket in after.iter().filter(|ticket| !ticket.is_finished()) {
            self.follow(ticket, &mut waiting, &entered)?;
        }
        let waiting = waiting.map(|waiting| waiting.stop(self.device, self.stream));
        let mut guard = self.open.lock();
        while let Some(oldest) = guard.as_ref().and_then(|open| open.issuer.obstacle()) {
            parking_lot::MutexGuard::unlocked(&mut guard, || self.wait(oldest))?;
        }
        let open = guard.as_mut().expect("only a live instance queues work");
        let number = open.issuer.issued() + 1;
        if number.is_multiple_of(POLL_PERIOD) {
            self.catch_up(open, number - 1)?;
        }
        let event = open.resources.prepare_event(number, &entered)?;
        let working = stopwatch();
        let explainer = work(Submission {
            stream: self.stream,
            number,
            resources: &mut open.resources,
            entered: &entered,
        })?;
        for stopwatch in [
            waiting,
            working.map(|working| working.stop(self.device, self.stream)),
        ]
        .into_iter()
        .flatten()
        {
            open.stopwatches.push_back((number, stopwatch));
        }
        // SAFETY: the event and the stream are alive, and their context is current.
        if let Err(error) = unsafe { call!(cuEventRecord(event.0, self.stream.0)) } {
            // SAFETY: as above. Nobody will know of the work, so it must not outlive this call.
            unsafe { sys::cuStreamSynchronize(self.stream.0) };
            return Err(error);
        }
        let ticket = open.issuer.issue();
        open.running_kernels
            .extend(explainer.map(|explainer| (ticket.clone(), explainer)));
        Ok(ticket)
    }

    fn follow(
        &self,
        ticket: &Ticket,
        waiting: &mut Option<Box<Stopwatch>>,
        _: &Entered,
    ) -> Result<()> {
        match ticket.queue::<Self>() {
            Some(queue) if std::ptr::eq(queue, self) => Ok(()),
            Some(queue) => queue.event(ticket.number()).map_or(Ok(()), |event| {
                *waiting = waiting
                    .take()
                    .or_else(|| Stopwatch::start(Activity::waiting(), self.device, self.stream));
                // SAFETY: the stream is alive, and a kit's events are never destroyed.
                unsafe { call!(cuStreamWaitEvent(self.stream.0, event.0, 0)) }
            }),
            None => ticket.wait(),
        }
    }

    /// Looks for finished work up to `last`, halving the distance at each miss.
    fn catch_up(&self, open: &mut Open, last: u64) -> Result<()> {
        let known = self.timeline.finished();
        let mut distance = (last - known.min(last)) * 7 / 8;
        while distance >= POLL_PERIOD / 2 {
            if has_happened(open.resources.event(known + distance))? {
                self.retire(open, known + distance);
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
        let finished = open
            .running_kernels
            .partition_point(|(ticket, _)| ticket.number() <= number);
        if let Some(records) = open.resources.records() {
            open.running_kernels
                .drain(..finished)
                .for_each(|(ticket, explainer)| explainer.collect(&ticket, records));
        }
        let timed = open
            .stopwatches
            .partition_point(|(last, _)| *last <= number);
        open.stopwatches
            .drain(..timed)
            .for_each(|(_, stopwatch)| stopwatch.report(self.track, &mut open.last_timed));
        self.timeline.advance(number.max(self.timeline.finished()));
    }

    /// Waits for everything on the stream, the work of its owner included.
    pub(crate) fn drain(&self) -> Result<()> {
        let _entered = self.device.context.enter()?;
        let issued = self
            .open
            .lock()
            .as_ref()
            .map_or(0, |open| open.issuer.issued());
        // SAFETY: only a live instance calls this, so the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.stream.0))? };
        self.observe_finished(issued);
        Ok(())
    }

    /// Waits for the work, and gives the kit back.
    pub(crate) fn close(&self) {
        if let Err(error) = self.drain() {
            eprintln!(
                "kokkos: an instance was dropped before its work was known to have finished: {error}"
            );
            // The device is lost. The kit stays, so that reads of its views go on saying so.
            return;
        }
        let open = self.open.lock().take();
        if let Some(open) = open {
            // SAFETY: the stream is alive. A free may have been queued on it since the drain.
            if unsafe { sys::cuStreamSynchronize(self.stream.0) } == SUCCESS {
                self.device.return_kit(open.resources);
            }
        }
    }
}

impl Progress for StreamQueue {
    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn poll(&self, number: u64) -> Result<bool> {
        check_process()?;
        let Some(event) = self.event(number) else {
            return Ok(true);
        };
        let _entered = self.device.context.enter()?;
        let has_finished = has_happened(event)?;
        if has_finished {
            self.observe_finished(number);
        }
        Ok(has_finished)
    }

    fn wait(&self, number: u64) -> Result<()> {
        wait_until(|| self.poll(number))
    }
}
