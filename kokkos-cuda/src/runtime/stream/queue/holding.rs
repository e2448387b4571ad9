//! Holding kernels back while a batch is open, and starting them.
//!
//! Held work has its tickets, and they are the latest of the queue. No event is behind them, and
//! whoever needs one starts the work first. That covers every wait, every other queue that follows
//! this one, and all work that goes straight onto the stream.

use super::{Open, StreamQueue};
use crate::runtime::driver::check_process;
use crate::runtime::stream::batch::{BatchKernels, Destination, Held, Offer};
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::{Launcher, Submission};
use kokkos_core::Result;
use kokkos_core::backend::{BatchCounts, Holder, Ticket};
use kokkos_core::observe::Activity;

/// The batches of one queue.
#[derive(Default)]
pub(super) struct Batches {
    open: usize,
    /// How many callers have the stream itself, and expect our work to be on it when a call returns.
    loans: usize,
    /// This is made for the first batch.
    held: Option<Box<Held>>,
}

impl Batches {
    /// How many pieces are held.
    #[inline]
    pub(super) fn held(&self) -> u64 {
        self.held.as_ref().map_or(0, |held| held.len() as u64)
    }

    #[inline]
    fn holds_new_work(&self) -> bool {
        self.open > 0 && self.loans == 0
    }
}

/// While this is alive, nothing is held.
pub(crate) struct Loan<'a>(&'a StreamQueue);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if let Some(open) = &mut *self.0.open.lock() {
            open.batches.loans -= 1;
        }
    }
}

impl StreamQueue {
    pub(crate) fn open_batch(&self, kernels: &'static dyn BatchKernels) {
        if let Some(Open { batches, .. }) = &mut *self.open.lock() {
            batches.open += 1;
            batches
                .held
                .get_or_insert_with(|| Box::new(Held::new(kernels)));
        }
    }

    pub(crate) fn batch_counts(&self) -> BatchCounts {
        let open = self.open.lock();
        let held = open.as_ref().and_then(|open| open.batches.held.as_ref());
        held.map(|held| held.counts).unwrap_or_default()
    }

    /// Starts the held work, and holds no more until the result is dropped.
    pub(crate) fn lend(&self) -> Loan<'_> {
        if let Some(open) = &mut *self.open.lock() {
            open.batches.loans += 1;
            self.interrupt(open);
        }
        Loan(self)
    }

    /// As [`enqueue`](Self::enqueue), for work that a batch may hold. Whenever its submission
    /// [`is_held`](Submission::is_held), `work` queues at least one kernel, and nothing but kernels.
    #[inline]
    pub(crate) fn enqueue_or_hold<'a>(
        &self,
        after: &[Ticket],
        is_brief: bool,
        offer: impl FnOnce() -> Offer<'a>,
        work: impl FnOnce(Submission<'_>) -> Result<Option<Explainer>>,
    ) -> Result<Ticket> {
        self.with_place(after, |open, number, entered| {
            if !open.batches.holds_new_work() {
                let start_stopwatch = || self.start_stopwatch();
                return self.put_on_stream(open, number, entered, is_brief, start_stopwatch, work);
            }
            if open.batches.held() == 0 {
                self.end_sharing(open)?;
            }
            let held = open.batches.held.as_mut().expect("a batch is open");
            if self.timeline.finished() + 1 == number {
                held.note_idle();
            }
            let piece = held.next_piece();
            piece.explainer = work(Submission {
                stream: self.stream,
                launcher: Launcher::Held(&mut piece.calls),
                number,
                resources: &mut open.resources,
                uses_workspace: &mut piece.uses_workspace,
                entered,
            })?;
            piece.activity = Activity::current();
            let ticket = open.issuer.issue();
            if held.keep(ticket.clone(), offer()) {
                self.start(open);
            }
            Ok(ticket)
        })
    }

    /// Starts the held work, because something needs it.
    #[inline]
    pub(super) fn interrupt(&self, open: &mut Open) {
        if let Some(held) = open.batches.held.as_mut().filter(|held| held.len() > 0) {
            held.interrupt();
            self.start(open);
        }
    }

    fn start(&self, open: &mut Open) {
        let Some(held) = open.batches.held.as_mut().filter(|held| held.len() > 0) else {
            return;
        };
        let outcome = self.pool.context.enter().and_then(|entered| {
            let mut destination = Destination {
                stream: self.stream,
                pool: self.pool,
                reporting: open.resources.reporting(self.stream, &entered)?,
                entered: &entered,
                running_kernels: &mut open.running_kernels,
                stopwatches: &mut open.stopwatches,
            };
            // SAFETY: the work is this stream's. A view is freed behind its last work, which
            // `free_after` starts first, and outgrown working memory is freed only below.
            unsafe { held.start(&mut destination) };
            Ok(())
        });
        if let Err(error) = outcome {
            held.refuse(&error, &mut open.running_kernels);
        }
        // SAFETY: nothing is held any more.
        unsafe { open.resources.free_outgrown(self.stream) };
    }
}

impl Holder for StreamQueue {
    fn close_batch(&self) {
        // After a `fork`, the lock may be held by a thread that stayed with the parent.
        if check_process().is_ok()
            && let Some(open) = &mut *self.open.lock()
        {
            open.batches.open -= 1;
            if open.batches.open == 0 {
                self.interrupt(open);
            }
        }
    }

    fn start_held(&self) {
        if check_process().is_ok()
            && let Some(open) = &mut *self.open.lock()
        {
            self.interrupt(open);
        }
    }
}
