//! The part of an allocation that a view shows.

use super::RawSpan;
use crate::runtime::memory::{Allocation, Fit, Placement};
use crate::runtime::order::MAX_RANK;
use crate::value::number::Element;
use std::ops::Range;

/// What owners and subviews have in common. The [parent module](super) lists its invariants.
#[derive(Clone, Copy)]
pub(crate) struct Window<T, const N: usize> {
    /// Where its elements are in memory.
    pub(crate) raw: RawSpan<T, N>,
    /// Where they are among the owner's indices, which is how work on them is ordered.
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

impl<T: Element, const N: usize> Window<T, N> {
    /// All of `allocation`.
    pub(super) fn whole(
        allocation: &Allocation,
        data: *mut T,
        extents: [usize; N],
        strides: [usize; N],
    ) -> Self {
        const { assert!(N <= MAX_RANK, "the rank of a view is at most 8") };
        const { assert!(size_of::<T>() > 0, "a view cannot hold a type of size zero") };
        const { T::CAN_BE_HELD };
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
}

impl<T: Copy, const N: usize> Window<T, N> {
    /// Keeps `range` of `axis`.
    pub(crate) fn narrowed(mut self, axis: usize, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.raw.extents[axis]);
        let skipped = range.start * self.raw.strides[axis];
        // The addition wraps because an empty window may start past the allocation. It is never
        // read.
        self.raw.data = self.raw.data.wrapping_add(skipped);
        // After a reshape, the axes are no longer those of the box, so the box cannot shrink with
        // the window. It stays as it is, and is marked as holding more than the window's elements.
        if self.placement.fit == Fit::Reshaped && range.len() < self.raw.extents[axis] {
            self.placement.fit = Fit::Part;
        }
        self.raw.extents[axis] = range.len();
        let placement = self.placement;
        placement.narrow(&mut self.placement.index_box, axis, range);
        self
    }

    /// The same elements on other axes.
    pub(super) fn reshaped<const M: usize>(
        self,
        extents: [usize; M],
        strides: [usize; M],
    ) -> Window<T, M> {
        const { assert!(M <= MAX_RANK, "the rank of a view is at most 8") };
        let raw = RawSpan {
            data: self.raw.data,
            extents,
            strides,
            label: self.raw.label,
        };
        let mut placement = self.placement;
        // A window that has only a part of its box still does after a reshape.
        if placement.fit != Fit::Part {
            placement.fit = Fit::Reshaped;
        }
        Window {
            raw,
            placement,
            is_lent: self.is_lent,
        }
    }

    /// Keeps the axes in `kept`, and drops the others, which have extent 1.
    pub(super) fn with_axes<const M: usize>(self, kept: [usize; M]) -> Window<T, M> {
        let raw = RawSpan {
            data: self.raw.data,
            extents: kept.map(|axis| self.raw.extents[axis]),
            strides: kept.map(|axis| self.raw.strides[axis]),
            label: self.raw.label,
        };
        // The box keeps all of the owner's axes, so each kept axis must remember which it walks
        // along.
        let mut placement = self.placement;
        for (new, old) in kept.into_iter().enumerate() {
            placement.axes[new] = self.placement.axes[old];
        }
        Window {
            raw,
            placement,
            is_lent: self.is_lent,
        }
    }
}
