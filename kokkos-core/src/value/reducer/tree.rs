//! The reduction tree on a CPU.
//!
//! The result for a range of indices is defined by one tree, whose leaves are the indices' values.
//! A range splits after the largest power of two that is less than its length, and both parts split
//! again in the same way. Seven values split into 4 + 3, and the three into 2 + 1:
//!
//! ```text
//! ((a ⊕ b) ⊕ (c ⊕ d)) ⊕ ((e ⊕ f) ⊕ g)
//! ```
//!
//! Call a block *aligned* if its length is a power of two and it starts at a multiple of that
//! length. Every aligned block is a subtree, as `a` to `d` and `e` to `f` are here. So a back end
//! may cut a range into aligned blocks of any size and reduce them on any threads. If it then joins
//! their results with [`Subtrees`], it gets the same bits however it made the cut.

use super::{Position, Reducer};
use crate::base::stack::Slots;
use std::mem::MaybeUninit;

/// The number of leaves that [`Reducer::block`] joins.
pub const BLOCK: usize = 256;
/// The size in bytes of the largest value that is buffered a block at a time. Larger values are
/// joined one at a time, to spare the stack.
pub const MAX_BUFFERED_SIZE: usize = 64;
/// The most heights that a tree can have.
pub(super) const HEIGHTS: usize = usize::BITS as usize;

/// Reduces a whole block by the tree. This is the default of [`Reducer::block`].
#[inline(always)]
pub(super) fn block<V, I: Position, R: Reducer<V, I>>(
    reducer: &R,
    value: impl Fn(usize) -> V,
    first: I,
) -> R::Partial {
    block_of(
        |left, right| reducer.join(left, right),
        |k| reducer.lift(value(k), first.ahead(k)),
    )
}

/// Joins [`BLOCK`] leaves one level at a time. Each level is a loop whose length is known at
/// compile time, so it vectorises.
#[inline(always)]
fn block_of<P: Copy>(join: impl Fn(P, P) -> P, leaf: impl Fn(usize) -> P) -> P {
    /// Joins each pair of neighbours among the `2 * N` nodes of the level below.
    #[inline(always)]
    fn level<P: Copy, const N: usize>(
        join: &impl Fn(P, P) -> P,
        below: impl Fn(usize) -> P,
    ) -> [P; N] {
        let mut joined = [MaybeUninit::uninit(); N];
        for (k, slot) in joined.iter_mut().enumerate() {
            slot.write(join(below(2 * k), below(2 * k + 1)));
        }
        // SAFETY: the loop wrote every element, and `MaybeUninit` has the layout of its contents.
        unsafe { joined.as_ptr().cast::<[P; N]>().read() }
    }

    let nodes: [_; BLOCK / 2] = level(&join, leaf);
    let nodes: [_; BLOCK / 4] = level(&join, |k| nodes[k]);
    let nodes: [_; BLOCK / 8] = level(&join, |k| nodes[k]);
    let nodes: [_; BLOCK / 16] = level(&join, |k| nodes[k]);
    let nodes: [_; BLOCK / 32] = level(&join, |k| nodes[k]);
    let nodes: [_; BLOCK / 64] = level(&join, |k| nodes[k]);
    let nodes: [_; BLOCK / 128] = level(&join, |k| nodes[k]);
    join(nodes[0], nodes[1])
}

/// Joins `len` leaves four at a time, from the left, into the start of `nodes`, and returns how
/// many it has set. The tree over those is the tree over the leaves.
///
/// Each pass is independent of the last, so the loop overlaps its loads even where it is not
/// vectorised.
#[inline(always)]
pub fn join_fours<P: Copy>(
    len: usize,
    mut leaf: impl FnMut(usize) -> P,
    join: impl Fn(P, P) -> P,
    nodes: &mut [MaybeUninit<P>],
) -> usize {
    let whole = len / 4;
    for (node, slot) in nodes[..whole].iter_mut().enumerate() {
        let mut four = [MaybeUninit::uninit(); 4];
        // As a loop, a large `leaf` is compiled only once.
        for (k, value) in four.iter_mut().enumerate() {
            value.write(leaf(4 * node + k));
        }
        // SAFETY: the loop wrote every element, and `MaybeUninit` has the layout of its contents.
        let [a, b, c, d] = unsafe { four.as_ptr().cast::<[P; 4]>().read() };
        slot.write(join(join(a, b), join(c, d)));
    }
    // The tree of up to three leaves joins them from the left.
    let mut last = None;
    for k in 4 * whole..len {
        let value = leaf(k);
        last = Some(last.map_or(value, |left| join(left, value)));
    }
    let Some(last) = last else {
        return whole;
    };
    nodes[whole].write(last);
    whole + 1
}

/// Room for a [`BLOCK`] of nodes, and for the padding after them.
pub type NodeBuffer<P> = [MaybeUninit<P>; BLOCK + LEAF_GROUP];

/// The tree of the first `count` nodes in `buffer`, where `count` is from 1 to [`BLOCK`].
///
/// It is not inlined and does not depend on the kernel's closure. All kernels with the same reducer
/// therefore share one copy, and compile sooner.
///
/// # Safety
/// Those nodes are initialised.
#[inline(never)]
pub unsafe fn tree_of_buffer<V, I: Position, R: Reducer<V, I>>(
    reducer: &R,
    buffer: &mut NodeBuffer<R::Partial>,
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
    let padded_len = count.next_multiple_of(LEAF_GROUP);
    // SAFETY: the caller's promise and the padding cover these, and `MaybeUninit` has the layout of
    // its contents.
    let leaves = unsafe { std::slice::from_raw_parts(buffer.as_ptr().cast(), padded_len) };
    padded_tree(leaves, padding, join)
}

/// [`padded_tree`] takes a multiple of this many leaves.
const LEAF_GROUP: usize = 16;

/// The tree over at most a [`BLOCK`] of leaves, which the caller has padded to whole groups.
///
/// Joining `padding` on the right changes no bit, so a padded tree has the result of the unpadded
/// one: `(a ⊕ b) ⊕ (c ⊕ padding)` is `(a ⊕ b) ⊕ c`. That leaves few branches, which suits lengths
/// that the processor cannot predict, such as those of the rows of a sparse matrix.
#[inline(always)]
fn padded_tree<P: Copy>(leaves: &[P], padding: P, join: impl Fn(P, P) -> P) -> P {
    let sixteen = |leaves: &[P; LEAF_GROUP]| {
        let four = |k: usize| {
            join(
                join(leaves[k], leaves[k + 1]),
                join(leaves[k + 2], leaves[k + 3]),
            )
        };
        join(join(four(0), four(4)), join(four(8), four(12)))
    };
    let (groups, _) = leaves.as_chunks();
    match groups {
        [only] => return sixteen(only),
        [left, right] => return join(sixteen(left), sixteen(right)),
        _ => {}
    }
    // A block has sixteen groups, so the groups' results make one more group.
    let mut trees = [padding; BLOCK / LEAF_GROUP];
    for (tree, group) in trees.iter_mut().zip(groups) {
        *tree = sixteen(group);
    }
    sixteen(&trees)
}

/// Builds the tree from left to right, out of the results of its subtrees.
///
/// It works like a binary counter of the leaves. Each set bit of the count has a complete subtree
/// of that height, which waits for its right sibling. When the sibling arrives the two are joined,
/// and the result is carried to the next height.
///
/// | Leaves so far | Count | Height 2 | Height 1 | Height 0 |
/// |---|---|---|---|---|
/// | `a b c` | `0b011` | | `ab` | `c` |
/// | `a b c d` | `0b100` | `(ab)(cd)` | | |
/// | `a b c d e f g` | `0b111` | `(ab)(cd)` | `ef` | `g` |
///
/// At the end, [`finish`](Self::finish) joins what is still waiting, from the lowest height up.
pub struct Subtrees<P> {
    /// The entry at each height is initialised if that bit of `leaves` is set.
    waiting: Slots<P, HEIGHTS, { HEIGHTS * 128 }>,
    /// The number of leaves so far.
    leaves: usize,
}

impl<P: Copy> Default for Subtrees<P> {
    #[inline]
    fn default() -> Self {
        Self {
            waiting: Slots::uninit(),
            leaves: 0,
        }
    }
}

impl<P: Copy> Subtrees<P> {
    /// Appends a subtree with this many `leaves`. It must be aligned: the number is a power of two,
    /// and divides the number of leaves so far.
    #[inline]
    pub fn push(&mut self, leaves: usize, mut tree: P, join: impl Fn(P, P) -> P) {
        assert!(leaves.is_power_of_two() && self.leaves & (leaves - 1) == 0);
        let mut height = leaves.trailing_zeros() as usize;
        // A subtree that waits at this height is the left sibling of the new one.
        while (self.leaves >> height) & 1 != 0 {
            // SAFETY: this height's bit is set.
            tree = join(unsafe { self.waiting[height].assume_init() }, tree);
            height += 1;
        }
        self.waiting[height].write(tree);
        self.leaves += leaves;
    }

    /// Appends `len` leaves. The number of leaves so far must be a multiple of four.
    #[inline]
    pub fn push_leaves(
        &mut self,
        len: usize,
        leaf: impl Fn(usize) -> P,
        join: impl Fn(P, P) -> P + Copy,
    ) {
        // Pushing four leaves as one subtree saves most of the carries.
        let pair = |k: usize| join(leaf(k), leaf(k + 1));
        let in_fours = len / 4 * 4;
        // These are not `for` loops, in which the optimiser keeps more of `leaf`'s bounds checks.
        (0..in_fours)
            .step_by(4)
            .for_each(|k| self.push(4, join(pair(k), pair(k + 2)), join));
        (in_fours..len).for_each(|k| self.push(1, leaf(k), join));
    }

    /// The result of the whole tree, or `None` if it has no leaves.
    pub fn finish(&self, join: impl Fn(P, P) -> P) -> Option<P> {
        let mut total = None;
        let mut rest = self.leaves;
        while rest != 0 {
            let height = rest.trailing_zeros() as usize;
            // SAFETY: this height's bit is set.
            let left = unsafe { self.waiting[height].assume_init() };
            // A higher subtree holds earlier leaves, so it goes on the left.
            total = Some(total.map_or(left, |right| join(left, right)));
            // This clears the lowest set bit.
            rest &= rest - 1;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::reducer::Sum;

    fn definition(values: &[f32]) -> f32 {
        match values {
            [only] => *only,
            _ => {
                let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
                definition(left) + definition(right)
            }
        }
    }

    #[test]
    fn blocks_and_single_leaves_build_the_defined_tree() {
        let values: Vec<f32> = (1..2000).map(|k| 1.0 / k as f32).collect();
        let add = |a, b| a + b;
        for len in 1..values.len() {
            let mut tree = Subtrees::default();
            let blocks = values[..len].chunks_exact(BLOCK);
            let rest = blocks.remainder();
            for block in blocks {
                tree.push(BLOCK, Sum.block(|k| block[k], 0usize).0, add);
            }
            for &leaf in rest {
                tree.push(1, leaf, add);
            }
            assert_eq!(
                tree.finish(add),
                Some(definition(&values[..len])),
                "{len} leaves"
            );
        }
    }
}
