//! The job of `parallel_scan`, in one pass over memory.
//!
//! # Protocol
//!
//! The range is cut into *chunks* that fit in a core's cache. Each thread repeats these steps:
//!
//! 1. **Claim** the next chunk. Chunks are claimed strictly in order.
//! 2. **Evaluate** the kernel for the chunk into a buffer, and join the values into the chunk's
//!    tree.
//! 3. **Link** the chunk: wait until all earlier chunks are linked, and append its tree to the
//!    running prefixes. This is the only serial step, and takes a few joins.
//! 4. **Complete** the prefixes in the buffer with the prefix before the chunk, and store them.
//!
//! Since chunks are claimed in order, a thread in step 3 waits only for chunks that other threads
//! are already evaluating. So any number of threads, even one, can finish the scan. If a kernel
//! fails, its chunk will never be linked. Its thread then *abandons* the chain, and the others
//! leave.
//!
//! For example, take the sums of 1 to 8 in two chunks, on threads P and Q.
//!
//! | Step | P | Q |
//! |---|---|---|
//! | Claim | chunk 0 | chunk 1 |
//! | Evaluate | `[1, 3, 6, 10]` | `[5, 11, 18, 26]` |
//! | Link | nothing before, 10 after | waits for P; 10 before, 36 after |
//! | Complete | `[0, 1, 3, 6, 10]` | `[10, 15, 21, 28, 36]` |
//!
//! A completed buffer starts with the prefix before its chunk. So its first four entries are the
//! exclusive prefixes, and its last four the inclusive ones.
//!
//! Those are integers, for which the order of joins makes no difference. For floats it does. Steps
//! 2 and 4 then use [`sweep_up`] and [`sweep_down`], which join in the order that defines the scan,
//! so the bits do not depend on the length of a chunk.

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
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The size of a chunk's buffer, which stays in a core's cache from evaluating to storing.
const CHUNK_BYTES: usize = 128 << 10;
/// The value of [`Chain::linked`] after a fault.
const ABANDONED: usize = usize::MAX;

pub(crate) struct ScanJob<J: Body<1>, R: Reducer<J::Output>> {
    evaluator: Evaluator<J, 1>,
    chain: Chain<R, R::Partial>,
}

/// All of a scan but its kernel. Kernels with the same reducer and value type share this code.
struct Chain<R, P> {
    reducer: R,
    kind: Scan,
    /// Where the prefixes go: one view for each reducer of a tuple.
    targets: SmallVec<[ResultAddress; 2]>,
    /// Where the total goes.
    sink: ResultSink<P>,
    range: Range<usize>,
    /// A power of two, so that each whole chunk is a subtree.
    chunk_len: usize,
    simd: Simd,
    /// How many chunks have been claimed.
    claimed: CachePadded<AtomicUsize>,
    /// How many chunks have been linked, or [`ABANDONED`].
    linked: CachePadded<AtomicUsize>,
    /// The running prefixes over the linked chunks. Only 1 KiB of them is inline, because a launch
    /// moves the whole job.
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
        // A short range gets shorter chunks, so that every thread has one.
        let fits_in_cache = CHUNK_BYTES / size_of::<R::Partial>().max(1);
        let longest = fits_in_cache.min(launch.count() / threads).max(1);
        Self {
            // SAFETY: the caller promises that the views are borrowed.
            evaluator: unsafe { Evaluator::new(launch, body, simd) },
            chain: Chain {
                reducer,
                kind,
                targets: SmallVec::from_slice(targets),
                sink: ResultSink::new(sink),
                range: launch.ranges[0].clone(),
                chunk_len: 1 << longest.ilog2(),
                simd,
                claimed: CachePadded::default(),
                linked: CachePadded::default(),
                prefixes: Mutex::default(),
            },
        }
    }
}

impl<J: Body<1>, R: Reducer<J::Output>> Job for ScanJob<J, R> {
    fn needs(&self) -> Needs {
        self.evaluator.needs
    }

    unsafe fn run(&self, _: usize, _: Range<usize>) {
        let evaluate = |first: [usize; 1], values: &mut [MaybeUninit<J::Output>]| {
            // SAFETY: the job is running, and the chain asks for each index of the launch once.
            unsafe { self.evaluator.run::<false>(first, values) };
            // The joins come next, and must not run in a floating-point mode that the body set.
            self.evaluator.needs.restore_arithmetic();
        };
        // SAFETY: the caller promises the turn, and `evaluate` writes every value.
        unsafe { self.chain.work(&evaluate) };
    }
}

/// Abandons a chain when it is dropped. A thread that ends without a fault forgets it instead.
///
/// It cannot simply ask whether its thread is panicking, since that may have been so before the
/// scan began.
struct AbandonOnDrop<'a>(&'a AtomicUsize);

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(ABANDONED, Ordering::Relaxed);
    }
}

impl<R, P: Copy> Chain<R, P> {
    /// Takes chunks through all four steps, until none is left.
    ///
    /// # Safety
    /// The job has its queue's turn, and `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn work<V: Copy>(&self, evaluate: &Evaluate<'_, V, 1>)
    where
        R: Reducer<V, Partial = P>,
    {
        let abandon = AbandonOnDrop(&self.linked);
        let _fence = FenceOnExit;
        let reducer = self.reducer;
        let join = |left, right| reducer.join(left, right);
        let chunks = self.range.len().div_ceil(self.chunk_len);
        // The buffer has one entry more than a chunk, for the prefix before the chunk.
        let mut buffer = Vec::with_capacity(1 + self.chunk_len);
        let mut values = Box::new_uninit_slice(BLOCK.min(self.chunk_len));

        loop {
            let chunk = self.claimed.fetch_add(1, Ordering::Relaxed);
            if chunk >= chunks {
                break;
            }
            let first = self.range.start + chunk * self.chunk_len;
            let len = self.chunk_len.min(self.range.end - first);

            // SAFETY: the caller promises that `evaluate` initialises the values.
            unsafe {
                Self::evaluate_chunk(
                    reducer,
                    first..first + len,
                    evaluate,
                    &mut values,
                    &mut buffer,
                )
            };
            let prefixes = &mut buffer[1..];
            if !R::IS_EXACT.0 {
                sweep_up(prefixes, join);
            }

            // The last entry is now the chunk's tree, unless this is a short last chunk. In that
            // case, `after` means nothing, and no later chunk will use what is appended.
            let Some((before, after)) = self.link(chunk, prefixes[prefixes.len() - 1], join) else {
                return;
            };

            if !R::IS_EXACT.0 {
                sweep_down(prefixes, before, join);
            } else if let Some(before) = before {
                for prefix in prefixes.iter_mut() {
                    *prefix = join(before, *prefix);
                }
            }
            // The prefix at the end of a whole chunk joins the trees of earlier chunks in an order
            // that only the running prefixes know.
            if prefixes.len() == self.chunk_len {
                prefixes[self.chunk_len - 1] = after;
            }
            // Before the first chunk, the identity stays in this entry.
            if let Some(before) = before {
                buffer[0] = before;
            }

            let skipped = usize::from(self.kind == Scan::Inclusive);
            // SAFETY: the job has the turn, and only this thread has claimed these indices.
            unsafe { self.store(first, &buffer[skipped..][..len]) };
            if chunk + 1 == chunks {
                // SAFETY: the sink outlives the job, and only one chunk is the last.
                unsafe { self.sink.deliver::<V, usize, R>(buffer[len]) };
            }
        }
        std::mem::forget(abandon);
    }

    /// Refills `buffer` with the identity, followed by one entry for each of `indices`.
    ///
    /// If the order of joins makes no difference to the reducer, the entries are already the
    /// prefixes within the chunk. Otherwise they are the leaves. `values` is room for the kernel's
    /// results.
    ///
    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(always)]
    unsafe fn evaluate_chunk<V: Copy>(
        reducer: R,
        indices: Range<usize>,
        evaluate: &Evaluate<'_, V, 1>,
        values: &mut [MaybeUninit<V>],
        buffer: &mut Vec<P>,
    ) where
        R: Reducer<V, Partial = P>,
    {
        let end = indices.end;
        let mut running = reducer.identity();
        buffer.clear();
        buffer.push(running);
        for first in indices.step_by(BLOCK) {
            let values = &mut values[..BLOCK.min(end - first)];
            evaluate([first], values);
            let leaves = values.iter().enumerate().map(|(k, value)| {
                // SAFETY: `evaluate` has initialised the values.
                reducer.lift(unsafe { value.assume_init() }, first + k)
            });
            // `extend` checks the capacity once, where a loop of pushes would check it for each
            // leaf.
            buffer.extend(leaves.map(|leaf| {
                if R::IS_EXACT.0 {
                    running = reducer.join(running, leaf);
                    running
                } else {
                    leaf
                }
            }));
        }
    }

    /// Waits until all earlier chunks are linked, and appends the `tree` of `chunk`.
    ///
    /// Returns the prefixes before and after the chunk, of which the first chunk has only the
    /// second. Returns `None` if the chain has been abandoned.
    fn link(&self, chunk: usize, tree: P, join: impl Fn(P, P) -> P) -> Option<(Option<P>, P)> {
        // `Relaxed` is enough, because the counter only says whose time has come. The lock below is
        // what makes the earlier chunks' trees visible.
        let backoff = Backoff::new();
        loop {
            let linked = self.linked.load(Ordering::Relaxed);
            if linked == chunk {
                break;
            }
            if linked == ABANDONED {
                return None;
            }
            backoff.snooze();
        }
        let mut prefixes = self.prefixes.lock();
        let before = prefixes.last();
        let after = prefixes.push(tree, join);
        drop(prefixes);
        // A later chunk may have failed meanwhile, and a plain store would overwrite `ABANDONED`.
        self.linked.fetch_max(chunk + 1, Ordering::Relaxed);
        Some((before, after))
    }

    /// Writes `prefixes` to the targets, from the index `first` on.
    ///
    /// # Safety
    /// Those elements of the targets are this thread's.
    unsafe fn store<V>(&self, first: usize, prefixes: &[P])
    where
        R: Reducer<V, Partial = P>,
    {
        if let [target] = &self.targets[..]
            && target.stride == 1
        {
            // A result with one target has the type of that view's elements, so it is copied as it
            // is.
            let is_large = self.range.len() * size_of::<P>() >= streaming::MIN_BYTES;
            // SAFETY: the caller promises these elements, and they are contiguous.
            unsafe {
                let to = target.data.cast::<P>().add(first);
                let from = prefixes.as_ptr();
                if is_large {
                    self.simd
                        .stream_bytes(to.cast(), from.cast(), size_of_val(prefixes));
                } else {
                    to.copy_from_nonoverlapping(from, prefixes.len());
                }
            }
            return;
        }
        for (&prefix, index) in prefixes.iter().zip(first..) {
            // SAFETY: the caller promises this element of each target.
            unsafe { R::store(prefix, &mut &self.targets[..], index).0 };
        }
    }
}
