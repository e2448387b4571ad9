//! The trees of a reduction's blocks. Kernels with one reducer and one value type share this code.

use super::interleave::WAYS;
use super::result_sink::ResultSink;
use super::workspace::{Lease, Workspace};
use crate::simd::Simd;
use kokkos_core::backend::{BLOCK, Leaves, MAX_BUFFERED_SIZE, Sink, Subtrees};
use kokkos_core::{Position, Reducer};

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Interleaved parts are several pages apart, and take turns of a few cache lines.
const MIN_PART: usize = 16 * BLOCK;
const PIECE: usize = 64;

pub(super) struct BlockPartials<R, P> {
    reducer: R,
    /// The tree of each block, written by the thread that runs it. A block of padding has none.
    trees: Trees<P>,
    blocks: usize,
    sink: ResultSink<P>,
    simd: Simd,
    interleaves: bool,
}

enum Trees<P> {
    One(UnsafeCell<Option<P>>),
    Many(Lease),
}

// SAFETY: each tree has one writer, and one thread reads them after all have run.
unsafe impl<R: Sync, P: Send> Sync for BlockPartials<R, P> {}

/// Initialises the values of the indices along the last axis from the first argument on.
pub(super) type Evaluate<'a, V, const N: usize> = dyn Fn([usize; N], &mut [MaybeUninit<V>]) + 'a;

/// The values of one run of indices.
#[repr(align(64))]
struct ValueBuffer<V>([MaybeUninit<V>; BLOCK]);

fn ahead<const N: usize>(index: [usize; N], steps: usize) -> [usize; N] {
    Position::ahead(index, steps)
}

impl<R, P: Copy> BlockPartials<R, P> {
    #[inline(never)]
    pub(super) fn new(
        reducer: R,
        sink: Sink<'_, P>,
        (blocks, workspace): (usize, &Workspace),
        simd: Simd,
        interleaves: bool,
    ) -> Self {
        let trees = match blocks {
            1 => Trees::One(UnsafeCell::new(None)),
            _ => Trees::Many(workspace.lease(blocks * size_of::<Option<P>>())),
        };
        Self {
            reducer,
            trees,
            blocks,
            sink: ResultSink::new(sink),
            simd,
            interleaves,
        }
    }

    /// Where the tree of `block` goes. It may be unaligned.
    fn place(&self, block: usize) -> *mut Option<P> {
        assert!(block < self.blocks);
        match &self.trees {
            Trees::One(tree) => tree.get(),
            Trees::Many(lease) => lease.start::<Option<P>>().wrapping_add(block),
        }
    }

    /// The tree of subtrees of one height, of which some may be padding.
    fn join_all<V, I: Position>(&self, subtrees: impl Iterator<Item = Option<P>>) -> Option<P>
    where
        R: Reducer<V, I, Partial = P>,
    {
        let join = |left: Option<P>, right: Option<P>| {
            left.zip(right)
                .map(|(left, right)| self.reducer.join(left, right))
                .or(left)
        };
        let mut tree = Subtrees::default();
        subtrees.for_each(|subtree| tree.push(1, subtree, join));
        tree.finish(join).flatten()
    }

    /// # Safety
    /// The job has the turn on the workspace's queue, only this call has `block`, and `evaluate` initialises what it is given.
    #[inline(never)]
    pub(super) unsafe fn reduce_block<V: Copy, I: Position, const N: usize>(
        &self,
        block: usize,
        leaves: &Leaves,
        positions: Range<usize>,
        evaluate: &Evaluate<'_, V, N>,
    ) where
        R: Reducer<V, I, Partial = P>,
    {
        let (last, bits) = &leaves.axes[N - 1];
        // An aligned block lies within one padded row, or is whole rows.
        let rows = positions
            .clone()
            .step_by(1usize.checked_shl(*bits).unwrap_or(usize::MAX))
            .map(|position| {
                let first = leaves.index::<N>(position)?;
                // SAFETY: the caller's promise.
                Some(unsafe {
                    self.row_tree(
                        first,
                        (positions.end - position).min(last.end - first[N - 1]),
                        evaluate,
                    )
                })
            });
        // SAFETY: the caller's promise.
        unsafe { self.place(block).write_unaligned(self.join_all(rows)) };
    }

    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn row_tree<V: Copy, I: Position, const N: usize>(
        &self,
        start: [usize; N],
        len: usize,
        evaluate: &Evaluate<'_, V, N>,
    ) -> P
    where
        R: Reducer<V, I, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let (mut tree, mut rest, index) = (Subtrees::default(), 0..len, |k: usize| {
            I::from_axes(&ahead(start, k))
        });
        // SAFETY: the caller's promise.
        unsafe {
            if const { size_of::<V>() <= MAX_BUFFERED_SIZE && size_of::<P>() <= MAX_BUFFERED_SIZE }
            {
                while const { N == 1 } && self.interleaves && rest.len() >= WAYS * MIN_PART {
                    let part = 1 << (rest.len() / WAYS).ilog2();
                    for subtree in self.interleaved_trees(ahead(start, rest.start), part, evaluate)
                    {
                        tree.push(part, subtree, join);
                    }
                    rest.start += WAYS * part;
                }
                let run = &mut ValueBuffer([const { MaybeUninit::uninit() }; BLOCK]);
                for first in rest.step_by(BLOCK) {
                    let len = BLOCK.min(len - first);
                    evaluate(ahead(start, first), &mut run.0[..len]);
                    if len == BLOCK {
                        tree.push(BLOCK, self.buffer_tree(run, index(first)), join);
                        continue;
                    }
                    let leaf =
                        |k: usize| self.reducer.lift(run.0[k].assume_init(), index(first + k));
                    tree.push_leaves(len, leaf, join);
                }
            } else {
                for k in rest {
                    let mut value = [MaybeUninit::uninit()];
                    evaluate(ahead(start, k), &mut value);
                    tree.push(1, self.reducer.lift(value[0].assume_init(), index(k)), join);
                }
            }
        }
        tree.finish(join).expect("no row is empty")
    }

    /// The trees of [`WAYS`] consecutive parts of `part` indices, a power of two.
    ///
    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn interleaved_trees<V: Copy, I: Position, const N: usize>(
        &self,
        start: [usize; N],
        part: usize,
        evaluate: &Evaluate<'_, V, N>,
    ) -> [P; WAYS]
    where
        R: Reducer<V, I, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let mut trees: [Subtrees<P>; WAYS] = Default::default();
        let mut runs = [const { ValueBuffer([const { MaybeUninit::uninit() }; BLOCK]) }; WAYS];
        for first in (0..part).step_by(BLOCK) {
            for piece in (0..BLOCK).step_by(PIECE) {
                for (way, run) in runs.iter_mut().enumerate() {
                    evaluate(
                        ahead(start, first + way * part + piece),
                        &mut run.0[piece..piece + PIECE],
                    );
                }
            }
            for (way, (tree, run)) in trees.iter_mut().zip(&runs).enumerate() {
                // SAFETY: the pieces have filled the run.
                tree.push(
                    BLOCK,
                    unsafe {
                        self.buffer_tree(run, I::from_axes(&ahead(start, first + way * part)))
                    },
                    join,
                );
            }
        }
        trees
            .each_ref()
            .map(|tree| tree.finish(join).expect("no part is empty"))
    }

    /// # Safety
    /// The whole run is initialised.
    #[inline(never)]
    unsafe fn buffer_tree<V: Copy, I: Position>(&self, run: &ValueBuffer<V>, first: I) -> P
    where
        R: Reducer<V, I, Partial = P>,
    {
        let (reducer, mut tree) = (self.reducer, self.reducer.identity());
        // SAFETY: the caller's promise.
        let read = |run: &ValueBuffer<V>, position: usize| unsafe { run.0[position].assume_init() };
        if !self.simd.has_fast_loops() {
            return reducer.block(|position| read(run, position), first).0;
        }
        self.simd.run(
            run,
            &mut tree,
            #[inline(always)]
            move |run, tree| {
                *tree = reducer
                    .block(
                        #[inline(always)]
                        |position| read(run, position),
                        first,
                    )
                    .0;
            },
        );
        tree
    }

    /// # Safety
    /// Every block has grown its tree, and the turn and the sink are still this job's.
    #[inline(never)]
    pub(super) unsafe fn deliver<V, I: Position>(&self)
    where
        R: Reducer<V, I, Partial = P>,
    {
        // SAFETY: the caller's promise.
        unsafe {
            let total =
                self.join_all((0..self.blocks).map(|block| self.place(block).read_unaligned()));
            self.sink
                .deliver::<V, I, R>(total.expect("a launch has an index"));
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
            let partials = BlockPartials::new(
                reducer,
                Sink::Caller(&mut result),
                (1, &Workspace::default()),
                Simd::detect().unwrap(),
                interleaves,
            );
            let evaluate = |[first]: [usize; 1], values: &mut [MaybeUninit<(f32, usize)>]| {
                for (index, value) in (first..).zip(values) {
                    value.write((1.0 / (index % 997 + 1) as f32, index.abs_diff(len / 2)));
                }
            };
            // SAFETY: the only block grows before the delivery, and `evaluate` writes every value.
            unsafe {
                partials.reduce_block::<_, usize, 1>(
                    0,
                    &Leaves::of(std::slice::from_ref(&(5..5 + len))).unwrap(),
                    0..len,
                    &evaluate,
                );
                partials.deliver::<(f32, usize), usize>();
            }
            result
        };
        for len in [16_383, 16_384, 65_536, 120_001] {
            assert_eq!(reduce(len, true), reduce(len, false));
            assert_eq!(reduce(len, true).1.index, len / 2);
        }
    }
}
