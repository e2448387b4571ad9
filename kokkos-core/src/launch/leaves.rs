//! A box of indices as the leaves of one tree.
//!
//! A grid is reduced along its last axis first, with one tree per axis. If every axis but the first is padded
//! to a power of two, that is the usual tree over the padded box, with the padding left out.

use smallvec::SmallVec;
use std::ops::Range;

/// The positions of a box's indices, in row-major order with padding.
#[derive(Clone, Debug)]
pub struct Leaves {
    /// Each axis's range, and the bits of a position that it takes. The first axis has all that remain.
    pub axes: SmallVec<[(Range<usize>, u32); 3]>,
    /// One more than the last position.
    pub len: usize,
}

impl Leaves {
    /// `None` if the positions overflow. No range is empty.
    #[inline]
    pub fn of(ranges: &[Range<usize>]) -> Option<Self> {
        let (mut axes, mut last) = (SmallVec::new(), ranges[0].len() - 1);
        axes.push((ranges[0].clone(), usize::BITS));
        for range in &ranges[1..] {
            let padded = range.len().checked_next_power_of_two()?;
            last = last.checked_mul(padded)? + (range.len() - 1);
            axes.push((range.clone(), padded.ilog2()));
        }
        Some(Self {
            axes,
            len: last.checked_add(1)?,
        })
    }

    /// The index at `position`, unless that is padding.
    pub fn index<const N: usize>(&self, mut position: usize) -> Option<[usize; N]> {
        let mut index = [0; N];
        for (at, (range, bits)) in index.iter_mut().zip(&self.axes).rev() {
            let offset = position & usize::MAX.unbounded_shr(usize::BITS - bits);
            *at = range
                .start
                .checked_add(offset)
                .filter(|at| *at < range.end)?;
            position = position.unbounded_shr(*bits);
        }
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_padded_and_overflow_is_noticed() {
        let leaves = Leaves::of(&[5..7, 0..1, 1..4]).unwrap();
        assert_eq!(
            (leaves.len, leaves.index(3), leaves.index(6)),
            (7, None::<[_; 3]>, Some([6, 0, 3]))
        );
        assert!(Leaves::of(&[0..1 << 32, 0..(1 << 32) + 1]).is_none());
    }
}
