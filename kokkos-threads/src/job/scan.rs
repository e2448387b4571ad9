//! The job of `parallel_scan`, in one pass over memory.
//!
//! Threads take chunks in order. Each evaluates its chunk into a buffer, waits for its turn to append the
//! chunk's tree to the running prefixes, and then finishes the chunk. So it waits only for chunks that other
//! threads are already evaluating.

use super::evaluate::Evaluator;
use super::partials::Evaluate;
use super::result_sink::ResultSink;
use super::{Job, streaming};
use crate::needs::Needs;
use crate::simd::{FenceOnExit, Simd};
use crossbeam::utils::{Backoff, CachePadded};
use kokkos_core::backend::{BLOCK, Launch, Prefixes, ResultAddress, Sink, sweep_down, sweep_up};
use kokkos_core::kernel::Body;
use kokkos_core::{Reducer, Scan};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A chunk stays in a core's cache.
const CHUNK_BYTES: usize = 128 << 10;
/// The turn after a fault.
const ABANDONED: usize = usize::MAX;

pub(crate) struct ScanJob<J: Body<1>, R: Reducer<J::Output>> {
    evaluator: Evaluator<J, 1>,
    chain: Chain<R, R::Partial>,
}

/// The part of a scan that kernels with one reducer and one value type share.
struct Chain<R, P> {
    reducer: R,
    kind: Scan,
    targets: SmallVec<[ResultAddress; 2]>,
    sink: ResultSink<P>,
    range: Range<usize>,
    /// A power of two.
    chunk_len: usize,
    simd: Simd,
    next: CachePadded<AtomicUsize>,
    turn: CachePadded<AtomicUsize>,
    /// Few of their bytes are inline, since a launch moves the job.
    prefixes: Mutex<Prefixes<P, 1024>>,
}

impl<J: Body<1>, R: Reducer<J::Output>> ScanJob<J, R> {
    /// # Safety
    /// As for `Backend::launch_scan`. The job runs within that promise, and `sink` outlives it.
    pub(crate) unsafe fn new(
        launch: &Launch<'_>,
        body: &J,
        simd: Simd,
        reducer: R,
        (kind, targets): (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
        threads: usize,
    ) -> Self {
        let chunk_len = 1
            << (CHUNK_BYTES / size_of::<R::Partial>().max(1))
                .min(launch.count() / threads)
                .max(1)
                .ilog2();
        let (targets, sink, range) = (
            SmallVec::from_slice(targets),
            ResultSink::new(sink),
            launch.ranges[0].clone(),
        );
        let (next, turn, prefixes) = Default::default();
        Self {
            evaluator: Evaluator::new(launch, body, simd),
            chain: Chain {
                reducer,
                kind,
                targets,
                sink,
                range,
                chunk_len,
                simd,
                next,
                turn,
                prefixes,
            },
        }
    }
}

impl<J: Body<1>, R: Reducer<J::Output>> Job for ScanJob<J, R> {
    fn needs(&self) -> Needs {
        self.evaluator.needs
    }

    unsafe fn run(&self, _: usize, _: Range<usize>) {
        // SAFETY: the caller's promise, and `work` evaluates each index once.
        unsafe {
            self.chain.work(&|first, values| {
                self.evaluator.run::<false>(first, values);
                // The joins come next.
                self.evaluator.needs.restore_arithmetic();
            });
        }
    }
}

/// Releases the threads that wait for a chunk which has failed, unless it is forgotten. It cannot ask whether
/// its thread is panicking, since that may have been so before the scan began.
struct AbandonOnDrop<'a>(&'a AtomicUsize);

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(ABANDONED, Ordering::Relaxed);
    }
}

impl<R, P: Copy> Chain<R, P> {
    /// # Safety
    /// The job has its turn, and `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn work<V: Copy>(&self, evaluate: &Evaluate<'_, V, 1>)
    where
        R: Reducer<V, Partial = P>,
    {
        let abandon = AbandonOnDrop(&self.turn);
        let _even_after_a_fault = FenceOnExit;
        let (reducer, chunks) = (self.reducer, self.range.len().div_ceil(self.chunk_len));
        let join = |left, right| reducer.join(left, right);
        // The prefix before a chunk comes first, so that the exclusive prefixes are a slice too.
        let (mut buffer, mut values) = (
            Vec::with_capacity(1 + self.chunk_len),
            Box::new_uninit_slice(BLOCK.min(self.chunk_len)),
        );
        while let chunk = self.next.fetch_add(1, Ordering::Relaxed)
            && chunk < chunks
        {
            let first = self.range.start + chunk * self.chunk_len;
            let end = first + self.chunk_len.min(self.range.end - first);
            let mut tree = reducer.identity();
            buffer.clear();
            buffer.push(tree);
            for first in (first..end).step_by(BLOCK) {
                let values = &mut values[..BLOCK.min(end - first)];
                evaluate([first], values);
                // SAFETY: the caller's promise.
                let leaves = values
                    .iter()
                    .enumerate()
                    .map(|(k, value)| reducer.lift(unsafe { value.assume_init() }, first + k));
                // Where the order of joins is free, the chunk's own prefixes come at once.
                buffer.extend(leaves.map(|leaf| {
                    if R::IS_EXACT.0 {
                        tree = join(tree, leaf);
                        tree
                    } else {
                        leaf
                    }
                }));
            }
            let block = &mut buffer[1..];
            if !R::IS_EXACT.0 {
                sweep_up(block, join);
            }
            let Some((before, after)) = self.take_turn(chunk, block[block.len() - 1], join) else {
                return;
            };
            match before {
                _ if !R::IS_EXACT.0 => sweep_down(block, before, join),
                Some(before) => block
                    .iter_mut()
                    .for_each(|prefix| *prefix = join(before, *prefix)),
                None => {}
            }
            if block.len() == self.chunk_len {
                block[self.chunk_len - 1] = after;
            }
            buffer[0] = before.unwrap_or(buffer[0]);
            // SAFETY: the caller's promise. Only this thread has these indices, and only one chunk is last.
            unsafe {
                self.store(
                    first,
                    &buffer[usize::from(self.kind == Scan::Inclusive)..][..end - first],
                );
                if chunk + 1 == chunks {
                    self.sink.deliver::<V, usize, R>(buffer[end - first]);
                }
            }
        }
        std::mem::forget(abandon);
    }

    /// The prefixes at both ends of `chunk`, if it is whole, or `None` after a fault.
    fn take_turn(&self, chunk: usize, tree: P, join: impl Fn(P, P) -> P) -> Option<(Option<P>, P)> {
        let backoff = Backoff::new();
        while let turn = self.turn.load(Ordering::Relaxed)
            && turn != chunk
        {
            (turn != ABANDONED).then(|| backoff.snooze())?;
        }
        let mut prefixes = self.prefixes.lock();
        let ends = (prefixes.last(), prefixes.push(tree, join));
        drop(prefixes);
        self.turn.fetch_max(chunk + 1, Ordering::Relaxed);
        Some(ends)
    }

    /// # Safety
    /// The targets' elements from `first` on are this thread's.
    unsafe fn store<V>(&self, first: usize, prefixes: &[P])
    where
        R: Reducer<V, Partial = P>,
    {
        // SAFETY: the caller's promise. A result with one target has the type of its elements.
        unsafe {
            match self.targets[..] {
                [
                    ResultAddress {
                        data, stride: 1, ..
                    },
                ] if self.range.len() * size_of::<P>() >= streaming::MIN_BYTES => {
                    self.simd.stream_bytes(
                        data.cast::<P>().add(first).cast(),
                        prefixes.as_ptr().cast(),
                        size_of_val(prefixes),
                    );
                }
                [
                    ResultAddress {
                        data, stride: 1, ..
                    },
                ] => data
                    .cast::<P>()
                    .add(first)
                    .copy_from_nonoverlapping(prefixes.as_ptr(), prefixes.len()),
                _ => prefixes
                    .iter()
                    .zip(first..)
                    .for_each(|(&prefix, index)| R::store(prefix, &mut &self.targets[..], index).0),
            }
        }
    }
}
