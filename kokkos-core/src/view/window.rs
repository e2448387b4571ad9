//! The part of an allocation that a view shows.

use super::RawSpan;
use crate::memory::{Allocation, Location};
use crate::order::{IndexBox, MAX_RANK};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// A view's allocation and its box there, whatever its type and rank.
///
/// A copy can outlive the allocation, so outside this crate only unsafe functions look into that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    allocation: NonNull<Allocation>,
    pub(crate) index_box: IndexBox,
    /// The owner's axis behind each axis of this view.
    axes: [u8; MAX_RANK],
    pub(crate) fit: Fit,
}

/// How a view relates to its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Exact,
    /// It has the box's elements, on other axes.
    Reshaped,
    /// It is a part of such a view, so others may be using the rest of the box.
    Part,
}

// SAFETY: it acts as a shared reference to an `Allocation`, which is `Sync`.
unsafe impl Send for Placement {}
// SAFETY: as above.
unsafe impl Sync for Placement {}

impl Placement {
    fn whole(allocation: &Allocation, extents: &[usize]) -> Self {
        let axes = std::array::from_fn(|axis| axis as u8);
        Self {
            allocation: allocation.into(),
            index_box: IndexBox::whole(extents),
            axes,
            fit: Fit::Exact,
        }
    }

    /// Narrows `index_box`, a part of this view's, to `range` of this view's `axis`, if a box can say that.
    pub(crate) fn narrow(&self, index_box: &mut IndexBox, axis: usize, range: Range<usize>) {
        if self.fit == Fit::Exact {
            index_box.narrow(self.axes[axis].into(), range);
        }
    }

    /// The box of `ranges`, one for each axis of this view, which it does not outlive.
    pub fn part(&self, ranges: &[Range<usize>]) -> Self {
        let mut part = Self {
            fit: if self.fit == Fit::Exact {
                Fit::Exact
            } else {
                Fit::Part
            },
            ..*self
        };
        ranges
            .iter()
            .enumerate()
            .for_each(|(axis, range)| self.narrow(&mut part.index_box, axis, range.clone()));
        part
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        // SAFETY: the allocation outlives its windows (invariant 3).
        unsafe { self.allocation.as_ref() }
    }

    /// The view's label.
    pub(crate) fn label(&self) -> &Arc<str> {
        &self.allocation().label
    }

    /// Whether it is the caller's own memory, which no work may outlast its call on.
    pub(crate) fn is_borrowed(&self) -> bool {
        self.allocation().is_borrowed
    }

    pub(crate) fn location(&self) -> Location {
        self.allocation().memory.location()
    }
}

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
    pub(super) fn narrowed(mut self, axis: usize, range: Range<usize>) -> Self {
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
        Window {
            raw,
            placement: Placement {
                fit,
                ..self.placement
            },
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
