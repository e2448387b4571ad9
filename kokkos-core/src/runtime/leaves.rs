//! A box of indices as the leaves of one tree.
//!
//! A grid is reduced along its last axis first, with one tree per axis. If every axis but the first
//! is padded to a power of two, that is the usual tree over the padded box, with the padding left
//! out.
//!
//! For example, the rows of the box `5..7` by `1..4` are padded from 3 to 4. So the lowest two bits
//! of a position are the offset in the row, and the others are the row:
//!
//! | Position | 0 | 1 | 2 | 3 | 4 | 5 | 6 |
//! |---|---|---|---|---|---|---|---|
//! | Index | 5, 1 | 5, 2 | 5, 3 | padding | 6, 1 | 6, 2 | 6, 3 |

use smallvec::SmallVec;
use std::ops::Range;

/// The positions of a box's indices, in row-major order with padding.
#[derive(Clone, Debug)]
pub struct Leaves {
    /// Each axis's range, and the bits of a position that it takes. The first axis has all that
    /// remain.
    pub axes: SmallVec<[(Range<usize>, u32); 3]>,
    /// One more than the last position.
    pub len: usize,
}

impl Leaves {
    /// The leaves of the box `ranges`, none of which is empty, or `None` if the positions overflow.
    #[inline]
    pub fn of(ranges: &[Range<usize>]) -> Option<Self> {
        let mut axes = SmallVec::new();
        // The position of the last index, in the box of the axes so far.
        let mut last = ranges[0].len() - 1;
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
        // The last axis has the lowest bits. An axis may take none of the bits or all of them, and
        // an ordinary shift by all of them would overflow.
        for (at, (range, bits)) in index.iter_mut().zip(&self.axes).rev() {
            let mask = usize::MAX.unbounded_shr(usize::BITS - bits);
            *at = range.start.checked_add(position & mask)?;
            if *at >= range.end {
                return None;
            }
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
        assert_eq!(leaves.len, 7);
        assert_eq!(leaves.index::<3>(3), None);
        assert_eq!(leaves.index(6), Some([6, 0, 3]));
        assert!(Leaves::of(&[0..1 << 32, 0..(1 << 32) + 1]).is_none());
    }
}
