//! The job of `parallel_reduce`.

use super::Job;
use super::evaluate::Evaluator;
use super::interleave::{self, WAYS};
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
/// Interleaved parts are several pages apart, and take turns of a few cache lines.
const MIN_PART: usize = 16 * BLOCK;
const PIECE: usize = 64;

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
    simd: Simd,
    interleaves: bool,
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
        // SAFETY: the caller promises that the views are borrowed.
        let interleaves = unsafe { interleave::pays(launch, body) };
        let forest = Forest::new(reducer, sink, plan.blocks, simd, interleaves);
        Self { evaluator: Evaluator::new(launch, body, simd), forest }
    }
}

impl<J: Body<1>, R: Reducer<J::Output>> Job for ReduceJob<J, R> {
    unsafe fn run(&self, block: usize, indices: Range<usize>) {
        let start = self.evaluator.start;
        // SAFETY: the caller's promise, and `grow` evaluates each index once.
        unsafe {
            let evaluate =
                |first: usize, values: &mut [MaybeUninit<J::Output>]| self.evaluator.run(first, values);
            self.forest.grow(block, start + indices.start..start + indices.end, &evaluate);
        }
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.forest.deliver() }
    }
}

/// Initialises the values of the indices from the first argument on.
type Evaluate<'a, V> = dyn Fn(usize, &mut [MaybeUninit<V>]) + 'a;

/// The values of one run of indices.
#[repr(align(64))]
struct Run<V>([MaybeUninit<V>; BLOCK]);

impl<R, P: Copy> Forest<R, P> {
    #[inline(never)]
    fn new(reducer: R, sink: Sink<'_, P>, blocks: usize, simd: Simd, interleaves: bool) -> Self {
        let trees = (0..blocks).map(|_| UnsafeCell::new(MaybeUninit::uninit())).collect();
        let target = match sink {
            Sink::Caller(result) => Target::Caller(result),
            Sink::Views(addresses) => Target::Views(addresses.into()),
        };
        Self { reducer, trees, target, simd, interleaves }
    }

    /// # Safety
    /// Only this call has `block`, and `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn grow<V: Copy>(&self, block: usize, mut indices: Range<usize>, evaluate: &Evaluate<'_, V>)
    where
        R: Reducer<V, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let mut tree = Subtrees::default();
        // SAFETY: the caller's promise.
        unsafe {
            if const { size_of::<V>() <= MAX_BUFFERED_SIZE && size_of::<P>() <= MAX_BUFFERED_SIZE } {
                while self.interleaves && indices.len() >= WAYS * MIN_PART {
                    let part = 1 << (indices.len() / WAYS).ilog2();
                    for subtree in self.interleaved_trees(indices.start, part, evaluate) {
                        tree.push(part, subtree, join);
                    }
                    indices.start += WAYS * part;
                }
                let run = &mut Run([const { MaybeUninit::uninit() }; BLOCK]);
                for first in indices.clone().step_by(BLOCK) {
                    let len = BLOCK.min(indices.end - first);
                    evaluate(first, &mut run.0[..len]);
                    if len == BLOCK {
                        tree.push(BLOCK, self.run_tree(run, first), join);
                    } else {
                        let leaf = |k: usize| self.reducer.lift(run.0[k].assume_init(), first + k);
                        (0..len).for_each(|k| tree.push(1, leaf(k), join));
                    }
                }
            } else {
                for index in indices {
                    let mut value = [MaybeUninit::uninit()];
                    evaluate(index, &mut value);
                    tree.push(1, self.reducer.lift(value[0].assume_init(), index), join);
                }
            }
            (*self.trees[block].get()).write(tree.finish(join).expect("no block is empty"));
        }
    }

    /// The trees of [`WAYS`] consecutive parts of `part` indices, a power of two.
    ///
    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn interleaved_trees<V: Copy>(
        &self,
        start: usize,
        part: usize,
        evaluate: &Evaluate<'_, V>,
    ) -> [P; WAYS]
    where
        R: Reducer<V, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let mut trees: [Subtrees<P>; WAYS] = Default::default();
        let mut runs = [const { Run([const { MaybeUninit::uninit() }; BLOCK]) }; WAYS];
        for first in (start..start + part).step_by(BLOCK) {
            for piece in (0..BLOCK).step_by(PIECE) {
                for (way, run) in runs.iter_mut().enumerate() {
                    evaluate(first + way * part + piece, &mut run.0[piece..piece + PIECE]);
                }
            }
            for (way, (tree, run)) in trees.iter_mut().zip(&runs).enumerate() {
                // SAFETY: the pieces have filled the run.
                tree.push(BLOCK, unsafe { self.run_tree(run, first + way * part) }, join);
            }
        }
        trees.each_ref().map(|tree| tree.finish(join).expect("no part is empty"))
    }

    /// # Safety
    /// The whole run is initialised.
    #[inline(never)]
    unsafe fn run_tree<V: Copy>(&self, run: &Run<V>, first: usize) -> P
    where
        R: Reducer<V, Partial = P>,
    {
        let (reducer, mut tree) = (self.reducer, self.reducer.identity());
        // SAFETY: the caller's promise.
        let read = |run: &Run<V>, position: usize| unsafe { run.0[position].assume_init() };
        if !self.simd.has_fast_loops() {
            return reducer.block(|position| read(run, position), first);
        }
        self.simd.run(
            run,
            &mut tree,
            #[inline(always)]
            move |run, tree| {
                *tree = reducer.block(
                    #[inline(always)]
                    |position| read(run, position),
                    first,
                );
            },
        );
        tree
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

#[cfg(test)]
mod tests {
    use super::*;
    use kokkos_core::{MinLoc, Sum};

    #[test]
    fn interleaving_changes_no_bit() {
        let reduce = |len: usize, interleaves: bool| {
            let reducer = (Sum, MinLoc);
            let mut result = Reducer::<(f32, usize)>::identity(&reducer);
            let forest =
                Forest::new(reducer, Sink::Caller(&mut result), 1, Simd::detect().unwrap(), interleaves);
            let evaluate = |first: usize, values: &mut [MaybeUninit<(f32, usize)>]| {
                for (index, value) in (first..).zip(values) {
                    value.write((1.0 / (index % 997 + 1) as f32, index.abs_diff(len / 2)));
                }
            };
            // SAFETY: the only block grows before the delivery, and `evaluate` writes every value.
            unsafe {
                forest.grow(0, 5..5 + len, &evaluate);
                forest.deliver::<(f32, usize)>();
            }
            result
        };
        for len in [16_383, 16_384, 65_536, 120_001] {
            assert_eq!(reduce(len, true), reduce(len, false));
            assert_eq!(reduce(len, true).1.index, len / 2);
        }
    }
}
