//! Boxes of indices in an allocation.

use std::ops::Range;

/// The highest rank of a view.
pub(crate) const MAX_RANK: usize = 8;

/// A box in the coordinates of the view that owns the allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IndexBox {
    rank: usize,
    bounds: [(usize, usize); MAX_RANK],
}

impl IndexBox {
    pub(crate) fn whole(extents: &[usize]) -> Self {
        let mut bounds = [(0, 0); MAX_RANK];
        for (bound, &extent) in bounds.iter_mut().zip(extents) {
            bound.1 = extent;
        }
        Self {
            rank: extents.len(),
            bounds,
        }
    }

    #[inline]
    fn bounds(&self) -> impl Iterator<Item = &(usize, usize)> {
        self.bounds.iter().take(self.rank)
    }

    /// Becomes `other`, a box in the same allocation, which it mostly is already.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        if !(self.contains(other) && other.contains(self)) {
            *self = *other;
        }
    }

    /// Keeps the part of `axis` that lies in `range`, counted from this box's start.
    #[inline]
    pub(crate) fn narrow(&mut self, axis: usize, range: Range<usize>) {
        let (start, end) = self.bounds[axis];
        let clamp = |offset: usize| start.saturating_add(offset).min(end);
        self.bounds[axis] = (clamp(range.start), clamp(range.end));
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.bounds().any(|(start, end)| start >= end)
    }

    #[inline(always)]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.bounds()
            .zip(other.bounds())
            .all(|(a, b)| a.0.max(b.0) < a.1.min(b.1))
    }

    #[inline(always)]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.bounds()
            .zip(other.bounds())
            .all(|(a, b)| a.0 <= b.0 && b.1 <= a.1)
    }

    pub(super) fn rank(&self) -> usize {
        self.rank
    }

    pub(super) fn middle(&self, axis: usize) -> usize {
        let (start, end) = self.bounds[axis];
        start.midpoint(end)
    }

    /// By how much its sides would grow, in all, if it were to [`include`](Self::include) `other`.
    pub(super) fn growth_to_include(&self, other: &Self) -> usize {
        let pairs = self.bounds().zip(other.bounds());
        pairs
            .map(|(a, b)| a.0.saturating_sub(b.0) + b.1.saturating_sub(a.1))
            .sum()
    }

    /// Grows to the smallest box that also holds `other`.
    pub(crate) fn include(&mut self, other: &Self) {
        for (a, b) in self.bounds.iter_mut().zip(other.bounds()) {
            *a = (a.0.min(b.0), a.1.max(b.1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tile(rows: Range<usize>, columns: Range<usize>) -> IndexBox {
        let mut index_box = IndexBox::whole(&[10, 10]);
        index_box.narrow(0, rows);
        index_box.narrow(1, columns);
        index_box
    }

    #[test]
    fn boxes_overlap_only_if_they_do_on_every_axis() {
        assert!(tile(0..5, 0..5).overlaps(&tile(4..6, 4..6)));
        assert!(!tile(0..5, 0..5).overlaps(&tile(0..5, 5..10)));
        assert!(!tile(0..10, 0..10).overlaps(&tile(3..3, 0..10)));
        assert!(IndexBox::whole(&[]).overlaps(&IndexBox::whole(&[])));
    }

    #[test]
    fn narrowing_is_relative_and_clamped() {
        let mut index_box = tile(4..8, 0..10);
        index_box.narrow(0, 1..usize::MAX);
        assert_eq!(index_box, tile(5..8, 0..10));
    }

    #[test]
    fn the_hull_contains_both() {
        let mut hull = tile(0..2, 3..4);
        hull.include(&tile(6..7, 1..2));
        assert_eq!(hull, tile(0..7, 1..4));
        assert!(hull.contains(&tile(6..7, 1..2)) && !tile(6..7, 1..2).contains(&hull));
    }
}
