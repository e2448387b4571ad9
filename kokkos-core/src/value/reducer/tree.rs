//! The reduction tree on a CPU.
//!
//! A span splits at the largest power of two below its length. So every aligned block whose length is
//! a power of two is a subtree, and a back end may cut the range into such blocks as it likes.

use super::{Position, Reducer};
use crate::base::stack::Slots;
use std::mem::MaybeUninit;

/// The number of leaves that [`Reducer::block`] joins.
pub const BLOCK: usize = 256;
/// Larger values are joined one at a time, not a block at a time, to spare the stack.
pub const MAX_BUFFERED_SIZE: usize = 64;
/// The most heights that a tree can have.
pub(super) const HEIGHTS: usize = usize::BITS as usize;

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

/// Joins level by level, with lengths known at compile time, which vectorises.
#[inline(always)]
fn block_of<P: Copy>(join: impl Fn(P, P) -> P, leaf: impl Fn(usize) -> P) -> P {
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

/// [`padded_tree`] takes a multiple of this many leaves.
pub(crate) const LEAF_GROUP: usize = 16;

/// The tree over at most a [`BLOCK`] of leaves. Its few branches suit lengths that cannot be predicted.
#[inline(always)]
pub(crate) fn padded_tree<P: Copy>(leaves: &[P], padding: P, join: impl Fn(P, P) -> P) -> P {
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
    if let [only] = groups {
        return sixteen(only);
    }
    let mut trees = [padding; BLOCK / LEAF_GROUP];
    trees
        .iter_mut()
        .zip(groups)
        .for_each(|(tree, group)| *tree = sixteen(group));
    sixteen(&trees)
}

/// Builds the tree from left to right, as a binary counter: two subtrees of one height join at once.
pub struct Subtrees<P> {
    /// The entry at each height is initialised if that bit of `leaves` is set.
    waiting: Slots<P, HEIGHTS, { HEIGHTS * 128 }>,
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
    /// Appends the tree of `leaves` leaves: a power of two, no larger than any before it.
    #[inline]
    pub fn push(&mut self, leaves: usize, mut tree: P, join: impl Fn(P, P) -> P) {
        assert!(leaves.is_power_of_two() && self.leaves & (leaves - 1) == 0);
        let mut height = leaves.trailing_zeros() as usize;
        while self.leaves >> height & 1 != 0 {
            // SAFETY: this height's bit is set.
            tree = join(unsafe { self.waiting[height].assume_init() }, tree);
            height += 1;
        }
        self.waiting[height].write(tree);
        self.leaves += leaves;
    }

    /// Appends `len` leaves, after a multiple of four.
    #[inline]
    pub fn push_leaves(
        &mut self,
        len: usize,
        leaf: impl Fn(usize) -> P,
        join: impl Fn(P, P) -> P + Copy,
    ) {
        let (pair, in_fours) = (|k: usize| join(leaf(k), leaf(k + 1)), len / 4 * 4);
        (0..in_fours)
            .step_by(4)
            .for_each(|k| self.push(4, join(pair(k), pair(k + 2)), join));
        (in_fours..len).for_each(|k| self.push(1, leaf(k), join));
    }

    /// The whole tree, unless it is empty.
    pub fn finish(&self, join: impl Fn(P, P) -> P) -> Option<P> {
        let (mut total, mut rest) = (None, self.leaves);
        while rest != 0 {
            // SAFETY: this height's bit is set.
            let left = unsafe { self.waiting[rest.trailing_zeros() as usize].assume_init() };
            total = Some(total.map_or(left, |right| join(left, right)));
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
            blocks.for_each(|block| tree.push(BLOCK, Sum.block(|k| block[k], 0usize).0, add));
            rest.iter().for_each(|&leaf| tree.push(1, leaf, add));
            assert_eq!(
                tree.finish(add),
                Some(definition(&values[..len])),
                "{len} leaves"
            );
        }
    }
}
