//! A team's reductions on a CPU.

use crate::base::stack::with_room_for;
use crate::value::reducer::{
    BLOCK, MAX_BUFFERED_SIZE, NodeBuffer, Position, Reducer, Subtrees, join_fours, tree_of_buffer,
};
use std::mem::MaybeUninit;
use std::ops::Range;

/// How many leaves one buffer stands for, at four to a node.
const BUFFERED_LEAVES: usize = 4 * BLOCK;

/// Runs `team.reduce` over one axis.
#[inline(always)]
pub fn reduce<Frozen, V: Copy, R: Reducer<V>>(
    _: Frozen,
    range: Range<usize>,
    reducer: R,
    value: impl FnMut(usize) -> V,
) -> R::Output {
    with_room_for::<(V, R, R::Partial), _>(
        #[inline(always)]
        || {
            let total = tree(&reducer, range.start, range, value);
            reducer.finish(total.unwrap_or_else(|| reducer.identity()))
        },
    )
}

/// Runs `team.reduce` over two axes.
#[inline(always)]
pub fn reduce_2<Frozen, V: Copy, R: Reducer<V, [usize; 2]>>(
    _: Frozen,
    rows: Range<usize>,
    columns: Range<usize>,
    reducer: R,
    value: impl FnMut(usize, usize) -> V,
) -> R::Output {
    with_room_for::<(V, R, R::Partial), _>(
        #[inline(always)]
        || reduce_rows(rows, columns, &reducer, value),
    )
}

/// Reduces each row by its own tree, and then the rows' results by another.
#[inline(always)]
fn reduce_rows<V: Copy, R: Reducer<V, [usize; 2]>>(
    rows: Range<usize>,
    columns: Range<usize>,
    reducer: &R,
    mut value: impl FnMut(usize, usize) -> V,
) -> R::Output {
    let mut trees = Subtrees::default();
    let join = |left, right| reducer.join(left, right);
    // With no columns there is nothing to do, however many rows there are.
    let rows = if columns.is_empty() { 0..0 } else { rows };
    for row in rows {
        let of_row = tree(
            reducer,
            [row, columns.start],
            columns.clone(),
            #[inline(always)]
            |column| value(row, column),
        );
        if let Some(of_row) = of_row {
            trees.push(1, of_row, join);
        }
    }
    let total = trees.finish(join);
    reducer.finish(total.unwrap_or_else(|| reducer.identity()))
}

/// Reduces `range` by the reduction tree. For an empty range the result may be `None`.
///
/// `first` is the start of the range as the reducer sees it, which for two axes includes the row.
#[inline(always)]
fn tree<V: Copy, I: Position, R: Reducer<V, I>>(
    reducer: &R,
    first: I,
    range: Range<usize>,
    mut value: impl FnMut(usize) -> V,
) -> Option<R::Partial> {
    let join = |left, right| reducer.join(left, right);
    let start = range.start;
    let len = range.len();
    let mut leaf = {
        #[inline(always)]
        |k: usize| reducer.lift(value(start + k), first.ahead(k))
    };
    let mut trees = Subtrees::default();
    if R::IS_EXACT.0 {
        // The order cannot change a bit, so the optimiser may vectorise a plain loop as it likes.
        let mut total = reducer.identity();
        for k in 0..len {
            total = join(total, leaf(k));
        }
        return Some(total);
    } else if const { size_of::<R::Partial>() > MAX_BUFFERED_SIZE } {
        // A buffer of such values would take too much of the stack.
        for k in 0..len {
            trees.push(1, leaf(k), join);
        }
        return trees.finish(join);
    }
    let mut buffer: NodeBuffer<R::Partial> = [const { MaybeUninit::uninit() }; _];
    for done in (0..len).step_by(BUFFERED_LEAVES) {
        let count = join_fours(
            BUFFERED_LEAVES.min(len - done),
            #[inline(always)]
            |k| leaf(done + k),
            join,
            &mut buffer,
        );
        // SAFETY: so many nodes have been set.
        let tree = unsafe { tree_of_buffer::<V, I, R>(reducer, &mut buffer, count) };
        if len <= BUFFERED_LEAVES {
            return Some(tree);
        }
        // Each buffer counts as one leaf of the tree over the buffers. That also holds for a short
        // last one, which stands where a whole one would.
        trees.push(1, tree, join);
    }
    trees.finish(join)
}
