//! The partial result of each block of a reduction, and their total.
//!
//! A reduction is defined as one fixed tree of joins, in which a span splits at the largest power
//! of two below its length. Any aligned span whose length is a power of two is a subtree of it. All
//! that this file does is to cut the range into such spans, so no choice here can change a bit.
//!
//! For example, take 2,500 indices in blocks of 1,024, and write `t(a..b)` for the tree of a span.
//!
//! 1. The thread with block 0 evaluates four buffers of [`BLOCK`] = 256 values. It joins each
//!    buffer with vector instructions, and joins the four results into `t(0..1024)`.
//! 2. Blocks 1 and 2 give `t(1024..2048)` and `t(2048..2500)`, in any order and on any threads.
//! 3. The thread that concludes the job computes `(t(0..1024) + t(1024..2048)) + t(2048..2500)`.
//!
//! Nothing here depends on the kernel's type, so kernels with the same reducer and value type share
//! this code. The `#[inline(never)]` attributes keep it from being copied into each of them.

use super::PIECE_LEN;
use super::interleave::WAYS;
use super::result_sink::ResultSink;
use super::workspace::{Lease, Workspace};
use crate::simd::Simd;
use kokkos_core::backend::{BLOCK, Leaves, MAX_BUFFERED_SIZE, Sink, Subtrees};
use kokkos_core::backend::{NodeBuffer, join_fours, tree_of_buffer};
use kokkos_core::{Position, Reducer};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The fewest indices of an interleaved part, which keeps the parts several pages apart.
const MIN_PART: usize = 16 * BLOCK;
/// How many indices of one interleaved part are evaluated before the next: a few cache lines.
const PIECE: usize = 64;

pub(super) struct BlockPartials<R, P> {
    reducer: R,
    /// The tree of each block, written by the thread that runs it. It is `None` for a block that
    /// lies wholly in the padding of a box.
    trees: Trees<P>,
    blocks: usize,
    sink: ResultSink<P>,
    simd: Simd,
    /// Whether long rows are walked in [`WAYS`] parts at once.
    interleaves: bool,
}

enum Trees<P> {
    /// A single block, which needs no workspace.
    One(UnsafeCell<Option<P>>),
    /// An array of `Option<P>`, which may be unaligned.
    Many(Lease),
}

// SAFETY: each tree has one writer, and one thread reads them all after every block has run.
unsafe impl<R: Sync, P: Send> Sync for BlockPartials<R, P> {}

/// Runs the kernel from the given index along the last axis, and initialises each of the values.
pub(super) type Evaluate<'a, V, const N: usize> = dyn Fn([usize; N], &mut [MaybeUninit<V>]) + 'a;

/// For a fused reduction, what runs the kernels before it up to a position.
pub(super) type Ahead<'a> = Option<&'a mut dyn FnMut(usize)>;

/// The values of [`BLOCK`] consecutive indices, aligned for the widest vectors.
#[repr(align(64))]
struct ValueBuffer<V>([MaybeUninit<V>; BLOCK]);

/// The index that is `steps` further along the last axis.
fn ahead<const N: usize>(index: [usize; N], steps: usize) -> [usize; N] {
    Position::ahead(index, steps)
}

impl<R, P: Copy> BlockPartials<R, P> {
    #[inline(never)]
    pub(super) fn new(
        reducer: R,
        sink: Sink<'_, P>,
        blocks: usize,
        workspace: &Workspace,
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

    /// Joins consecutive subtrees of one height. Those that are `None` are padding, and are left
    /// out.
    fn join_all<V, I: Position>(&self, subtrees: impl Iterator<Item = Option<P>>) -> Option<P>
    where
        R: Reducer<V, I, Partial = P>,
    {
        let join = |left: Option<P>, right: Option<P>| match (left, right) {
            (Some(left), Some(right)) => Some(self.reducer.join(left, right)),
            // Padding comes at the end of a subtree, so if the left is padding, the right is too.
            _ => left,
        };
        let mut tree = Subtrees::default();
        for subtree in subtrees {
            tree.push(1, subtree, join);
        }
        tree.finish(join).flatten()
    }

    /// Computes and keeps the tree of `block`, whose leaves are at `positions`.
    ///
    /// # Safety
    /// The job has the turn on the workspace's queue, only this call has `block`, and `evaluate`
    /// initialises what it is given.
    #[inline(never)]
    pub(super) unsafe fn reduce_block<V: Copy, I: Position, const N: usize>(
        &self,
        block: usize,
        leaves: &Leaves,
        positions: Range<usize>,
        kernels_ahead: &mut Ahead<'_>,
        evaluate: &Evaluate<'_, V, N>,
    ) where
        R: Reducer<V, I, Partial = P>,
    {
        let (columns, column_bits) = &leaves.axes[N - 1];
        // The only axis of a range has all the bits of a position, and is one endless row.
        let mut padded_width = 1usize.checked_shl(*column_bits).unwrap_or(usize::MAX);
        if kernels_ahead.is_some() {
            // Such pieces are subtrees of a row, so joining them as if they were rows is the same.
            padded_width = padded_width.min(PIECE_LEN);
        }
        let tree_at = |position: usize| {
            // A position in the padding has no index.
            let first = leaves.index::<N>(position)?;
            let len = (positions.end - position).min(columns.end - first[N - 1]);
            let len = len.min(padded_width);
            if let Some(run_to) = kernels_ahead {
                run_to(position + len);
            }
            // SAFETY: the caller promises that `evaluate` initialises the values.
            Some(unsafe { self.row_tree(first, len, evaluate) })
        };
        // Blocks and padded rows are both aligned powers of two. So a block either lies within one
        // row, or consists of whole rows.
        let rows = positions.clone().step_by(padded_width).map(tree_at);
        // SAFETY: the caller promises that this call has the workspace's place for `block` to
        // itself.
        unsafe { self.place(block).write_unaligned(self.join_all(rows)) };
    }

    /// The tree of `len` indices from `start` along the last axis.
    ///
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
        let index = |k: usize| I::from_axes(&ahead(start, k));
        let mut tree = Subtrees::default();
        let mut rest = 0..len;

        // The `const` block keeps a buffer of large values out of the stack frame altogether.
        if const { size_of::<V>() <= MAX_BUFFERED_SIZE && size_of::<P>() <= MAX_BUFFERED_SIZE } {
            // Each pass takes the longest parts that fit, so each part is an aligned subtree.
            while const { N == 1 } && self.interleaves && rest.len() >= WAYS * MIN_PART {
                let part_len = 1 << (rest.len() / WAYS).ilog2();
                let first = ahead(start, rest.start);
                // SAFETY: the caller promises that `evaluate` initialises the values.
                let subtrees = unsafe { self.interleaved_trees(first, part_len, evaluate) };
                for subtree in subtrees {
                    tree.push(part_len, subtree, join);
                }
                rest.start += WAYS * part_len;
            }

            let buffer = &mut ValueBuffer([const { MaybeUninit::uninit() }; BLOCK]);
            for first in rest.step_by(BLOCK) {
                let filled = BLOCK.min(len - first);
                evaluate(ahead(start, first), &mut buffer.0[..filled]);
                // SAFETY: `evaluate` has initialised so much of the buffer.
                let subtree = unsafe {
                    if filled == BLOCK {
                        self.buffer_tree(buffer, index(first))
                    } else {
                        self.short_tree(&buffer.0[..filled], index(first))
                    }
                };
                if len <= BLOCK {
                    return subtree;
                }
                // The short end of a row stands where a whole buffer would.
                tree.push(BLOCK, subtree, join);
            }
        } else {
            // Large values are evaluated and joined one at a time.
            for k in rest {
                let mut value = [MaybeUninit::uninit()];
                evaluate(ahead(start, k), &mut value);
                // SAFETY: `evaluate` has initialised the value.
                let leaf = self
                    .reducer
                    .lift(unsafe { value[0].assume_init() }, index(k));
                tree.push(1, leaf, join);
            }
        }
        tree.finish(join).expect("no row is empty")
    }

    /// The trees of [`WAYS`] consecutive parts of `part_len` indices, a power of two.
    ///
    /// The parts are read in turn, a [`PIECE`] of each, for the reason that [`super::interleave`]
    /// gives. Each has a buffer and a tree of its own, so the joins are the same as without that.
    ///
    /// # Safety
    /// `evaluate` initialises what it is given.
    #[inline(never)]
    unsafe fn interleaved_trees<V: Copy, I: Position, const N: usize>(
        &self,
        start: [usize; N],
        part_len: usize,
        evaluate: &Evaluate<'_, V, N>,
    ) -> [P; WAYS]
    where
        R: Reducer<V, I, Partial = P>,
    {
        let join = |left, right| self.reducer.join(left, right);
        let mut trees: [Subtrees<P>; WAYS] = Default::default();
        let mut buffers = [const { ValueBuffer([const { MaybeUninit::uninit() }; BLOCK]) }; WAYS];
        for offset in (0..part_len).step_by(BLOCK) {
            for piece in (0..BLOCK).step_by(PIECE) {
                for (way, buffer) in buffers.iter_mut().enumerate() {
                    let first = ahead(start, offset + way * part_len + piece);
                    evaluate(first, &mut buffer.0[piece..piece + PIECE]);
                }
            }
            for (way, (tree, buffer)) in trees.iter_mut().zip(&buffers).enumerate() {
                let first = I::from_axes(&ahead(start, offset + way * part_len));
                // SAFETY: the pieces have filled the buffer.
                let subtree = unsafe { self.buffer_tree(buffer, first) };
                tree.push(BLOCK, subtree, join);
            }
        }
        trees
            .each_ref()
            .map(|tree| tree.finish(join).expect("no part is empty"))
    }

    /// The tree of a full buffer, whose first value is that of the index `first`.
    ///
    /// # Safety
    /// The whole buffer is initialised.
    #[inline(never)]
    unsafe fn buffer_tree<V: Copy, I: Position>(&self, buffer: &ValueBuffer<V>, first: I) -> P
    where
        R: Reducer<V, I, Partial = P>,
    {
        let reducer = self.reducer;
        let mut tree = self.reducer.identity();
        // SAFETY: the caller promises that every value is initialised.
        let read = |buffer: &ValueBuffer<V>, k: usize| unsafe { buffer.0[k].assume_init() };
        if !self.simd.has_fast_loops() {
            return reducer.block(|k| read(buffer, k), first).0;
        }
        // Both closures must be inlined, or the joins would not get the chosen instructions.
        self.simd.run(
            buffer,
            &mut tree,
            #[inline(always)]
            move |buffer, tree| {
                *tree = reducer
                    .block(
                        #[inline(always)]
                        |k| read(buffer, k),
                        first,
                    )
                    .0;
            },
        );
        tree
    }

    /// The tree of one or more `values` that do not fill a buffer. The first is that of the index
    /// `first`.
    ///
    /// # Safety
    /// They are initialised.
    #[inline(never)]
    unsafe fn short_tree<V: Copy, I: Position>(&self, values: &[MaybeUninit<V>], first: I) -> P
    where
        R: Reducer<V, I, Partial = P>,
    {
        let reducer = self.reducer;
        let mut nodes: NodeBuffer<P> = [const { MaybeUninit::uninit() }; _];
        self.simd.run_or_call(
            values,
            &mut nodes,
            #[inline(always)]
            move |values, nodes| {
                let leaf = |k: usize| {
                    // SAFETY: only these values are asked for, and the caller promises them.
                    let value = unsafe { values.get_unchecked(k).assume_init() };
                    reducer.lift(value, first.ahead(k))
                };
                let join = |left, right| reducer.join(left, right);
                join_fours(values.len(), leaf, join, nodes);
            },
        );
        // SAFETY: there is a node for each four values.
        unsafe { tree_of_buffer::<V, I, R>(&reducer, &mut nodes, values.len().div_ceil(4)) }
    }

    /// Joins the trees of all blocks, and writes the total to the sink.
    ///
    /// # Safety
    /// Every block has been reduced, and the turn and the sink are still this job's.
    #[inline(never)]
    pub(super) unsafe fn deliver<V, I: Position>(&self)
    where
        R: Reducer<V, I, Partial = P>,
    {
        // SAFETY: the caller promises that every tree has been written, and not overwritten since.
        let read = |block: usize| unsafe { self.place(block).read_unaligned() };
        let total = self.join_all((0..self.blocks).map(read));
        // SAFETY: the caller promises the sink, and only one thread concludes a job.
        unsafe {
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
                1,
                &Workspace::default(),
                Simd::detect().unwrap(),
                interleaves,
            );
            let evaluate = |[first]: [usize; 1], values: &mut [MaybeUninit<(f32, usize)>]| {
                for (index, value) in (first..).zip(values) {
                    value.write((1.0 / (index % 997 + 1) as f32, index.abs_diff(len / 2)));
                }
            };
            let range = 5..5 + len;
            let leaves = Leaves::of(std::slice::from_ref(&range)).unwrap();
            // SAFETY: the only block is reduced before the delivery, and `evaluate` writes every
            // value.
            unsafe {
                partials.reduce_block::<_, usize, 1>(0, &leaves, 0..len, &mut None, &evaluate);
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
