//! A team's reductions on a CPU.

use crate::base::stack::with_room_for;
use crate::value::reducer::{
    BLOCK, LEAF_GROUP, MAX_BUFFERED_SIZE, Position, Reducer, Subtrees, padded_tree,
};
use std::mem::MaybeUninit;
use std::ops::Range;

/// `team.reduce`.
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
            reducer.finish(
                tree(&reducer, range.start, range, value).unwrap_or_else(|| reducer.identity()),
            )
        },
    )
}

/// `team.reduce` over two axes.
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

#[inline(always)]
fn reduce_rows<V: Copy, R: Reducer<V, [usize; 2]>>(
    rows: Range<usize>,
    columns: Range<usize>,
    reducer: &R,
    mut value: impl FnMut(usize, usize) -> V,
) -> R::Output {
    let (mut trees, join) = (Subtrees::default(), |left, right| reducer.join(left, right));
    for row in if columns.is_empty() { 0..0 } else { rows } {
        if let Some(tree) = tree(
            reducer,
            [row, columns.start],
            columns.clone(),
            #[inline(always)]
            |column| value(row, column),
        ) {
            trees.push(1, tree, join);
        }
    }
    reducer.finish(trees.finish(join).unwrap_or_else(|| reducer.identity()))
}

/// The tree of a range whose first index the reducer knows as `first`.
#[inline(always)]
fn tree<V: Copy, I: Position, R: Reducer<V, I>>(
    reducer: &R,
    first: I,
    range: Range<usize>,
    mut value: impl FnMut(usize) -> V,
) -> Option<R::Partial> {
    let (join, start, len) = (
        |left, right| reducer.join(left, right),
        range.start,
        range.len(),
    );
    let mut leaf = {
        #[inline(always)]
        |k: usize| reducer.lift(value(start + k), first.ahead(k))
    };
    let mut trees = Subtrees::default();
    if R::IS_EXACT.0 {
        let mut total = reducer.identity();
        for k in 0..len {
            total = join(total, leaf(k));
        }
        return Some(total);
    } else if const { size_of::<R::Partial>() > MAX_BUFFERED_SIZE } {
        (0..len).for_each(|k| trees.push(1, leaf(k), join));
        return trees.finish(join);
    }
    let mut buffer = [const { MaybeUninit::uninit() }; BLOCK + LEAF_GROUP];
    for done in (0..len).step_by(BLOCK) {
        let count = BLOCK.min(len - done);
        for (k, slot) in buffer[..count].iter_mut().enumerate() {
            slot.write(leaf(done + k));
        }
        // SAFETY: the loop has written that many slots.
        let tree = unsafe { tree_of_buffer::<V, I, R>(reducer, &mut buffer, count) };
        if len <= BLOCK {
            return Some(tree);
        }
        // A short last block stands where a whole one would.
        trees.push(1, tree, join);
    }
    trees.finish(join)
}

/// The tree of the first `count` leaves, from one to a block. Kernels with one reducer share it, and build sooner.
///
/// # Safety
/// Those leaves are initialised.
#[inline(never)]
unsafe fn tree_of_buffer<V, I: Position, R: Reducer<V, I>>(
    reducer: &R,
    buffer: &mut [MaybeUninit<R::Partial>; BLOCK + LEAF_GROUP],
    count: usize,
) -> R::Partial {
    let join = |left, right| reducer.join(left, right);
    let Some(padding) = reducer.padding().0 else {
        let mut trees = Subtrees::default();
        // SAFETY: the caller's promise.
        trees.push_leaves(count, |k| unsafe { buffer[k].assume_init() }, join);
        return trees.finish(join).expect("there is a leaf");
    };
    buffer[count..count + LEAF_GROUP].fill(MaybeUninit::new(padding));
    // SAFETY: the caller's promise and the padding cover these, and `MaybeUninit` has the layout of its contents.
    let leaves = unsafe {
        std::slice::from_raw_parts(buffer.as_ptr().cast(), count.next_multiple_of(LEAF_GROUP))
    };
    padded_tree(leaves, padding, join)
}
