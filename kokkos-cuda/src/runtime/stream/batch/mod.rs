//! What a batch does on a GPU.
//!
//! A held launch is prepared as any other, so its caller gets the same errors. But its kernels and
//! their arguments are kept, as a *piece*, and the driver is not called. When the held *sequence* of
//! pieces starts, it goes one of two ways:
//!
//! - A new sequence is launched on the stream, one kernel after the other.
//! - One that recurs is divided into *steps*, in which neighbouring kernels are fused. The steps are
//!   the nodes of a graph, which is made once and then only given the arguments that have changed.
//!
//! The steps go on the stream instead if they are a chain of long kernels, which no graph speeds up.
//! So they do while times are being taken, since each then needs its own stopwatch.

mod discarded;
mod links;
mod pace;
mod piece;
mod ramp;
mod replay;
mod rhythm;
mod sequences;
mod steps;

pub(crate) use discarded::DiscardedGraphs;
pub(crate) use piece::{Offer, Part};
pub(crate) use steps::{BatchKernels, Sharing};

use super::StreamPool;
use super::fault::Explainer;
use super::launcher::OwnedCall;
use super::reporting::Reporting;
use super::stopwatch::Stopwatch;
use crate::runtime::driver::{Entered, Stream};
use kokkos_core::backend::{BatchCounts, Ticket};
use kokkos_core::observe::{Activity, BatchNumber, Joining};
use kokkos_core::{Error, Result};
use links::Links;
use pace::Pace;
use piece::Piece;
use ramp::{Arrival, Ramp};
use replay::{Replay, Replays};
use rhythm::Rhythm;
use sequences::{Sequence, Sequences};
use std::collections::VecDeque;
use std::time::Instant;
use steps::Step;

/// The work that a queue holds back, and what it has learnt from earlier work.
pub(super) struct Held {
    kernels: &'static dyn BatchKernels,
    /// One for each held piece.
    tickets: Vec<Ticket>,
    /// There may be more than are held, which are kept for their memory.
    pieces: Vec<Piece>,
    links: Links,
    pace: Pace,
    ramp: Ramp,
    rhythm: Rhythm,
    sequences: Sequences,
    /// The last piece of the latest graph whose result the host waits for.
    last_awaited: Option<Ticket>,
    pub(super) counts: BatchCounts,
}

/// Where held work goes when it starts.
pub(super) struct Destination<'a> {
    pub(super) stream: Stream,
    pub(super) pool: &'static StreamPool,
    pub(super) entered: &'a Entered,
    pub(super) reporting: &'a mut Reporting,
    pub(super) running_kernels: &'a mut VecDeque<(Ticket, Explainer)>,
    pub(super) stopwatches: &'a mut VecDeque<(u64, Box<Stopwatch>)>,
}

impl Held {
    pub(super) fn new(kernels: &'static dyn BatchKernels) -> Self {
        Self {
            kernels,
            tickets: Vec::new(),
            pieces: Vec::new(),
            links: Links::default(),
            pace: Pace::new(Instant::now()),
            ramp: Ramp::default(),
            rhythm: Rhythm::default(),
            sequences: Sequences::default(),
            last_awaited: None,
            counts: BatchCounts::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.tickets.len()
    }

    /// An empty piece for the next work to fill. It is not held until [`keep`](Self::keep).
    #[inline]
    pub(super) fn next_piece(&mut self) -> &mut Piece {
        let position = self.len();
        if position == self.pieces.len() {
            self.pieces.push(Piece::default());
        }
        let piece = &mut self.pieces[position];
        piece.calls.clear();
        piece.uses_workspace = false;
        piece
    }

    /// Holds the piece that has just been filled, and tells whether the sequence should start now.
    #[inline]
    pub(super) fn keep(&mut self, ticket: Ticket, offer: Offer<'_>) -> bool {
        let (earlier, later) = self.pieces.split_at_mut(self.tickets.len());
        let piece = &mut later[0];
        piece.accept(&offer);
        piece.link = self.links.find(piece, offer.accesses, earlier);
        self.tickets.push(ticket);
        let held = self.tickets.len();
        let last_call = piece.calls.as_slice().last();
        let kernel = last_call.expect("a piece has a kernel").function.id();
        let is_time = self.rhythm.is_time_to_cut(kernel, held);
        let arrival = Arrival {
            kernel,
            is_brief: piece.is_brief,
            joins_last: held > 1 && !piece.waits_for(held - 2),
        };
        let is_needed = self.ramp.is_time_to_cut(arrival, held) || piece.is_awaited;
        if is_needed {
            self.interrupt();
        }
        is_time || is_needed
    }

    /// Notes that all the queue's work has finished.
    #[inline]
    pub(super) fn note_idle(&mut self) {
        self.ramp.restart();
        if self.kernels.may_wait_for_gpu() {
            self.kernels.discarded_graphs().destroy_if_many();
        }
    }

    /// Notes that the sequence is about to start for another reason than its length.
    pub(super) fn interrupt(&mut self) {
        self.rhythm.restart();
    }

    /// Puts the held work on the stream. What the driver refuses gets a fault.
    ///
    /// # Safety
    /// The stream is the one that the pieces were made for, and nothing that they use has been
    /// freed.
    pub(super) unsafe fn start(&mut self, to: &mut Destination<'_>) {
        let pieces = &mut self.pieces[..self.tickets.len()];
        let sequence = self.sequences.sight(pieces);
        if sequence.recurs() && sequence.steps.is_empty() {
            sequence.steps = Step::plan(pieces, self.kernels, to.entered);
        }
        let is_timed = pieces.iter().any(|piece| piece.activity.is_some());
        self.pace.count(pieces.len(), Instant::now);
        let gains = gains_from_graph(pieces, &self.pace);
        let is_awaited = Piece::is_last_awaited(pieces);
        // Another thread's graph may still have the records that an awaited one needs.
        let has_records = !is_awaited || self.last_awaited.as_ref().is_none_or(Ticket::is_finished);
        let suits_graph = !sequence.is_refused && !is_timed && gains && has_records;
        let mut is_queued = false;
        let can_have_graph = sequence.replays.current().is_some() || may_make_graph(self.kernels);
        if sequence.recurs() && suits_graph && can_have_graph {
            // SAFETY: the caller's promise.
            is_queued = unsafe { replay(sequence, pieces, self.kernels, to) }.is_ok();
            if !is_queued {
                sequence.is_refused = true;
                sequence.replays = Replays::default();
            }
        }
        if is_queued {
            self.counts.replayed += pieces.len() as u64;
            if is_awaited {
                self.last_awaited = self.tickets.last().cloned();
            }
        } else {
            // SAFETY: the caller's promise.
            unsafe { launch_in_turn(&sequence.steps, pieces, &self.tickets, to) };
        }
        for step in sequence.steps.iter().filter(|step| step.pieces.len() > 1) {
            self.counts.fused += step.pieces.len() as u64;
        }
        for (ticket, piece) in self.tickets.drain(..).zip(pieces) {
            if let Some(explainer) = piece.explainer.take() {
                to.running_kernels.push_back((ticket, explainer));
            }
        }
    }

    /// Gives the held work a fault, since it cannot start.
    pub(super) fn refuse(&mut self, error: &Error, running: &mut VecDeque<(Ticket, Explainer)>) {
        for (ticket, piece) in self.tickets.drain(..).zip(&mut self.pieces) {
            running.push_back((ticket, Explainer::refused(piece.explainer.take(), error)));
        }
    }
}

/// Whether `pieces` are likely to end sooner as a graph than on the stream.
fn gains_from_graph(pieces: &[Piece], pace: &Pace) -> bool {
    // A graph starts a lone kernel a little sooner. That is nothing to a long one, and is less than
    // a further node costs.
    if let [lone] = pieces {
        return lone.is_brief && !Piece::need_collector(pieces);
    }
    if pieces.iter().all(|piece| piece.is_brief) {
        return true;
    }
    !pace.is_slow() || Piece::can_any_overlap(pieces)
}

/// Making a graph with many branches can wait for the whole GPU, as loading a kernel does.
fn may_make_graph(kernels: &dyn BatchKernels) -> bool {
    kernels.may_wait_for_gpu() && !kernels.discarded_graphs().is_full()
}

/// Queues `pieces` as the graph of their `sequence`. On an error, none of them has been queued.
///
/// # Safety
/// As for [`Held::start`].
unsafe fn replay(
    sequence: &mut Sequence,
    pieces: &mut [Piece],
    kernels: &'static dyn BatchKernels,
    to: &mut Destination<'_>,
) -> Result<()> {
    let steps = &sequence.steps;
    let replay = match sequence.replays.current() {
        Some(replay) => replay,
        none => {
            let context = to.pool.context;
            // SAFETY: the caller's promise.
            let new =
                unsafe { Replay::new(steps, pieces, to.reporting, kernels, context, to.entered)? };
            none.insert(new)
        }
    };
    let is_awaited = Piece::is_last_awaited(pieces);
    if is_awaited {
        to.reporting.clear_awaited_claims(to.stream)?;
    }
    // SAFETY: the caller's promise, and the pieces have the signature of this sequence.
    let has_mostly_changed =
        unsafe { replay.launch(steps, pieces, to.reporting, to.stream, to.entered)? };
    sequence.replays.advance(has_mostly_changed);
    // Pieces that cannot fail keep the records that they would have on the stream, which stay empty.
    if !is_awaited && !Piece::need_collector(pieces) {
        return Ok(());
    }
    for (position, piece) in pieces.iter_mut().enumerate() {
        let record = to.reporting.count_piece(position, is_awaited);
        if let Some(explainer) = &mut piece.explainer {
            explainer.record = record;
        }
    }
    Ok(())
}

/// Puts `pieces` on the stream as these `steps`, or one by one if there are none.
///
/// # Safety
/// As for [`Held::start`].
unsafe fn launch_in_turn(
    steps: &[Step],
    pieces: &mut [Piece],
    tickets: &[Ticket],
    to: &mut Destination<'_>,
) {
    let mut scratch: OwnedCall = pieces[0].calls.as_slice()[0].clone();
    let batch = BatchNumber::next();
    let unfused = if steps.is_empty() { pieces.len() } else { 0 };
    for step in steps.iter().cloned().chain((0..unfused).map(Step::alone)) {
        let members = pieces[step.pieces.clone()].iter();
        let activities = members.filter_map(|piece| piece.activity.as_ref());
        let activity = Activity::of_batch(activities, Joining::Fused, batch);
        let stopwatch = Stopwatch::start(activity, &to.pool.clock, to.stream);
        let outcome = step.for_each_call(pieces, &|_| None, &mut scratch, &mut |call| {
            // SAFETY: the caller's promise. A fused kernel takes the parameters of its parts.
            call.lend(|call| unsafe { call.launch(to.stream) })
        });
        if let Some(mut stopwatch) = stopwatch {
            stopwatch.stop(&to.pool.clock, to.stream);
            let last = &tickets[step.pieces.end - 1];
            to.stopwatches.push_back((last.number(), stopwatch));
        }
        if let Err(error) = outcome {
            for piece in &mut pieces[step.pieces] {
                piece.explainer = Some(Explainer::refused(piece.explainer.take(), &error));
            }
        }
    }
}
