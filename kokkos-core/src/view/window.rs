//! The part of an allocation that a view shows.

use super::RawSpan;
use crate::runtime::memory::{Allocation, Fit, Placement};
use crate::runtime::order::MAX_RANK;
use std::ops::Range;

/// What owners and subviews have in common. The module lists its invariants.
#[derive(Clone, Copy)]
pub(crate) struct Window<T, const N: usize> {
    pub(crate) raw: RawSpan<T, N>,
    pub(crate) placement: Placement,
    /// Whether this is a launch's own copy, which only its kernel sees, and only while it may read.
    pub(crate) is_lent: bool,
}

/// Equal windows show the same elements in the same way, and are ordered alike.
impl<T, const N: usize> PartialEq for Window<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.raw.data == other.raw.data
            && self.raw.extents == other.raw.extents
            && self.raw.strides == other.raw.strides
            && self.placement == other.placement
            && self.is_lent == other.is_lent
    }
}

impl<T: Copy, const N: usize> Window<T, N> {
    /// All of `allocation`.
    pub(super) fn whole(
        allocation: &Allocation,
        data: *mut T,
        extents: [usize; N],
        strides: [usize; N],
    ) -> Self {
        const { assert!(N <= MAX_RANK, "the rank of a view is at most 8") };
        const { assert!(size_of::<T>() > 0, "a view cannot hold a type of size zero") };
        let raw = RawSpan {
            data,
            extents,
            strides,
            label: &allocation.label,
        };
        Self {
            raw,
            placement: Placement::whole(allocation, &extents),
            is_lent: false,
        }
    }

    /// Keeps `range` of `axis`.
    pub(crate) fn narrowed(mut self, axis: usize, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.raw.extents[axis]);
        // An empty window may start past the allocation; it is never read.
        self.raw.data = self
            .raw
            .data
            .wrapping_add(range.start * self.raw.strides[axis]);
        if self.placement.fit == Fit::Reshaped && range.len() < self.raw.extents[axis] {
            self.placement.fit = Fit::Part;
        }
        self.raw.extents[axis] = range.len();
        { self.placement }.narrow(&mut self.placement.index_box, axis, range);
        self
    }

    /// The same elements on other axes.
    pub(super) fn reshaped<const M: usize>(
        self,
        extents: [usize; M],
        strides: [usize; M],
    ) -> Window<T, M> {
        const { assert!(M <= MAX_RANK, "the rank of a view is at most 8") };
        let fit = if self.placement.fit == Fit::Part {
            Fit::Part
        } else {
            Fit::Reshaped
        };
        let raw = RawSpan {
            data: self.raw.data,
            extents,
            strides,
            label: self.raw.label,
        };
        let mut placement = self.placement;
        placement.fit = fit;
        Window {
            raw,
            placement,
            is_lent: self.is_lent,
        }
    }

    /// Keeps the axes in `kept`. The others have extent 1.
    pub(super) fn with_axes<const M: usize>(self, kept: [usize; M]) -> Window<T, M> {
        let RawSpan {
            data,
            extents,
            strides,
            label,
        } = self.raw;
        let (extents, strides) = (
            kept.map(|axis| extents[axis]),
            kept.map(|axis| strides[axis]),
        );
        let mut placement = self.placement;
        for (new, old) in kept.into_iter().enumerate() {
            placement.axes[new] = self.placement.axes[old];
        }
        Window {
            raw: RawSpan {
                data,
                extents,
                strides,
                label,
            },
            placement,
            is_lent: self.is_lent,
        }
    }
}
