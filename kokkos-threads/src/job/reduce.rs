//! The job of `parallel_reduce`.

use super::Job;
use super::evaluate::Evaluator;
use crate::plan::Plan;
use crate::simd::Simd;
use kokkos_core::Reducer;
use kokkos_core::backend::{BLOCK, Launch, Sink, Subtrees};
use kokkos_core::kernel::Body;
use smallvec::SmallVec;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Larger values are joined one at a time, to spare the stack.
const MAX_BUFFERED_SIZE: usize = 64;

pub(crate) struct ReduceJob<J: Body<1>, R: Reducer<J::Output>> {
    evaluator: Evaluator<J>,
    forest: Forest<R, R::Partial>,
}

/// The part of a reduction that kernels with one reducer and one value type share.
struct Forest<R, P> {
    reducer: R,
    /// The tree of each block, written by the thread that runs it.
    trees: SmallVec<[UnsafeCell<MaybeUninit<P>>; 1]>,
    target: Target<P>,
}

enum Target<P> {
    Caller(*mut P),
    Views(SmallVec<[*mut u8; 4]>),
}

// SAFETY: each tree has one writer, and one thread reads them and writes the target after all have run.
unsafe impl<R: Send, P: Send> Send for Forest<R, P> {}
// SAFETY: as above.
unsafe impl<R: Sync, P: Send> Sync for Forest<R, P> {}

impl<J: Body<1>, R: Reducer<J::Output>> ReduceJob<J, R> {
    /// # Safety
    /// As for `Backend::launch_reduce`. The job runs by `plan` within that promise, and `sink` outlives it.
    #[inline]
    pub(crate) unsafe fn new(
        launch: &Launch<'_>,
        body: &J,
        simd: Simd,
        reducer: R,
        sink: Sink<'_, R::Partial>,
        plan: &Plan,
    ) -> Self {
        Self {
            evaluator: Evaluator::new(launch, body, simd),
            forest: Forest::new(reducer, sink, plan.blocks),
        }
    }
}

impl<J: Body<1>, R: Reducer<J::Output>> Job for ReduceJob<J, R> {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        let Evaluator { start, simd, .. } = self.evaluator;
        // SAFETY: the caller's promise, and `grow` evaluates each index once.
        unsafe {
            let evaluate =
                |first: usize, values: &mut [MaybeUninit<J::Output>]| self.evaluator.run(first, values);
            self.forest.grow(block, start + indices.start..start + indices.end, simd, &evaluate);
        }
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.forest.deliver() }
    }
}

/// Initialises the values of the indices from the first argument on.
type Evaluate<'a, V> = dyn Fn(usize, &mut [MaybeUninit<V>]) + 'a;

impl<R, P: Copy> Forest<R, P> {
    #[inline(never)]
    fn new(reducer: R, sink: Sink<'_, P>, blocks: usize) -> Self {
        let trees = (0..blocks).map(|_| UnsafeCell::new(MaybeUninit::uninit())).collect();
        let target = match sink {
            Sink::Caller(result) => Target::Caller(result),
            Sink::Views(addresses) => Target::Views(addresses.into()),
        };
        Self { reducer, trees, target }
    }

    /// # Safety
    /// Only this call has `block`, and `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn grow<V: Copy>(
        &self,
        block: usize,
        indices: Range<usize>,
        simd: Simd,
        evaluate: &Evaluate<'_, V>,
    ) where
        R: Reducer<V, Partial = P>,
    {
        let mut tree = Subtrees::default();
        // SAFETY: the caller's promise.
        unsafe {
            if const { size_of::<V>() <= MAX_BUFFERED_SIZE && size_of::<P>() <= MAX_BUFFERED_SIZE } {
                self.push_runs::<V, BLOCK>(&mut tree, indices, simd, evaluate);
            } else {
                self.push_runs::<V, 1>(&mut tree, indices, simd, evaluate);
            }
            let tree = tree.finish(|left, right| self.reducer.join(left, right));
            (*self.trees[block].get()).write(tree.expect("no block is empty"));
        }
    }

    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(always)]
    unsafe fn push_runs<V: Copy, const RUN: usize>(
        &self,
        tree: &mut Subtrees<P>,
        indices: Range<usize>,
        simd: Simd,
        evaluate: &Evaluate<'_, V>,
    ) where
        R: Reducer<V, Partial = P>,
    {
        #[repr(align(64))]
        struct Aligned<T>(T);
        let reducer = self.reducer;
        let join = |left, right| reducer.join(left, right);
        let buffer = &mut Aligned([const { MaybeUninit::<V>::uninit() }; RUN]).0;
        // SAFETY: only values that `evaluate` has initialised are read.
        let read =
            |values: &[MaybeUninit<V>; RUN], position: usize| unsafe { values[position].assume_init() };
        for first in indices.clone().step_by(RUN) {
            let len = RUN.min(indices.end - first);
            evaluate(first, &mut buffer[..len]);
            if RUN != BLOCK || len < RUN {
                (0..len).for_each(|position| {
                    tree.push(1, reducer.lift(read(buffer, position), first + position), join)
                });
            } else if simd.has_fast_loops() {
                let mut joined = reducer.identity();
                simd.run(
                    buffer,
                    &mut joined,
                    #[inline(always)]
                    move |values, joined| {
                        *joined = reducer.block(
                            #[inline(always)]
                            |position| read(values, position),
                            first,
                        );
                    },
                );
                tree.push(RUN, joined, join);
            } else {
                tree.push(RUN, reducer.block(|position| read(buffer, position), first), join);
            }
        }
    }

    /// # Safety
    /// Every block has grown its tree, and the target is still this job's.
    #[inline(never)]
    unsafe fn deliver<V>(&self)
    where
        R: Reducer<V, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let mut tree = Subtrees::default();
        // SAFETY: the caller's promise.
        unsafe {
            self.trees.iter().for_each(|block| tree.push(1, (*block.get()).assume_init(), join));
            let total = tree.finish(join).expect("a launch has a block");
            match &self.target {
                Target::Caller(result) => result.write(total),
                Target::Views(addresses) => R::store(total, &mut &addresses[..]),
            }
        }
    }
}
