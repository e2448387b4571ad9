//! Boxes of indices in an allocation.

use std::ops::Range;

/// The highest rank of a view.
pub(crate) const MAX_RANK: usize = 8;

/// The start and the end on one axis.
type Bounds = (usize, usize);

/// A range of indices on each axis, in the coordinates of the view that owns the allocation.
///
/// For a view `a` of 10 by 20 elements, the box of `a.slice((3, 5..))` is `3..4` by `5..20`. All
/// boxes in one allocation have the owner's rank, so any two of them can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IndexBox {
    rank: usize,
    /// Those beyond `rank` are unused.
    bounds: [Bounds; MAX_RANK],
}

impl IndexBox {
    /// The box of all indices of a view with these extents.
    pub(crate) fn whole(extents: &[usize]) -> Self {
        let mut bounds = [(0, 0); MAX_RANK];
        for ((_, end), &extent) in bounds.iter_mut().zip(extents) {
            *end = extent;
        }
        Self {
            rank: extents.len(),
            bounds,
        }
    }

    #[inline]
    fn bounds(&self) -> impl Iterator<Item = &Bounds> {
        self.bounds.iter().take(self.rank)
    }

    /// Assigns `other`, which is a box in the same allocation.
    ///
    /// In a loop of launches the two are mostly equal already, and comparing the few axes in use is
    /// cheaper than copying all of them.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        if !self.holds_on_each_axis(other, |own, other| own == other) {
            *self = *other;
        }
    }

    /// Keeps the part of `axis` that lies in `range`, counted from this box's start.
    #[inline]
    pub(crate) fn narrow(&mut self, axis: usize, range: Range<usize>) {
        let (start, end) = self.bounds[axis];
        let new_start = start.saturating_add(range.start).min(end);
        let new_end = start.saturating_add(range.end).min(end);
        self.bounds[axis] = (new_start, new_end);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.bounds().any(|(start, end)| start >= end)
    }

    /// Whether some index lies in both boxes. An empty box overlaps nothing.
    #[inline(always)]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.holds_on_each_axis(other, |(start, end), (other_start, other_end)| {
            start.max(other_start) < end.min(other_end)
        })
    }

    /// Whether the bounds of `other` lie within those of this box on every axis.
    #[inline(always)]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.holds_on_each_axis(other, |(start, end), (other_start, other_end)| {
            start <= other_start && other_end <= end
        })
    }

    /// Whether `holds` is true of the bounds of both boxes, on every axis.
    #[inline(always)]
    fn holds_on_each_axis(&self, other: &Self, holds: impl Fn(Bounds, Bounds) -> bool) -> bool {
        // A launch asks this some ten times for each view. With a fixed count, the loop unrolls.
        for axis in 0..MAX_RANK {
            if axis == self.rank {
                break;
            }
            if !holds(self.bounds[axis], other.bounds[axis]) {
                return false;
            }
        }
        true
    }

    pub(super) fn rank(&self) -> usize {
        self.rank
    }

    /// The first index on `axis`.
    #[inline]
    pub(super) fn start(&self, axis: usize) -> usize {
        self.bounds[axis].0
    }

    /// The indices on `axis`.
    #[inline]
    pub(super) fn range(&self, axis: usize) -> Range<usize> {
        let (start, end) = self.bounds[axis];
        start..end
    }

    /// The index halfway along `axis`.
    pub(super) fn middle(&self, axis: usize) -> usize {
        let (start, end) = self.bounds[axis];
        start.midpoint(end)
    }

    /// By how much its sides would grow, in all, if it were to [`include`](Self::include) `other`.
    pub(super) fn growth_to_include(&self, other: &Self) -> usize {
        let mut growth = 0;
        for (&(start, end), &(other_start, other_end)) in self.bounds().zip(other.bounds()) {
            growth += start.saturating_sub(other_start) + other_end.saturating_sub(end);
        }
        growth
    }

    /// Grows to the smallest box that also holds `other`.
    pub(crate) fn include(&mut self, other: &Self) {
        for ((start, end), &(other_start, other_end)) in self.bounds.iter_mut().zip(other.bounds())
        {
            *start = other_start.min(*start);
            *end = other_end.max(*end);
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
