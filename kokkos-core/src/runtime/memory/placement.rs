//! Where in an allocation a view lies.

use super::{Allocation, Location};
use crate::runtime::order::{IndexBox, MAX_RANK, Tracker};
use parking_lot::MutexGuard;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// A view's allocation and its box there, whatever its type and rank.
///
/// A copy of a placement can outlive the allocation, so outside this crate only unsafe functions
/// look into that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    allocation: NonNull<Allocation>,
    pub(crate) index_box: IndexBox,
    /// `axes[k]` is the owner's axis that this view's axis `k` walks along. It starts with `[1, 2]`
    /// for `a.slice((0, .., ..))`. It has no meaning unless the fit is exact.
    pub(crate) axes: [u8; MAX_RANK],
    pub(crate) fit: Fit,
}

/// How a view relates to its box.
///
/// Take a view `a` of 4 by 6 elements. Its rows `0..2` fit their box exactly. Reshaped to 12
/// elements in a line, they still are that box. But elements `3..9` of that line are no box in `a`,
/// so they keep the box of all 12, and are only a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    /// It has the box's elements, on the owner's axes.
    Exact,
    /// It has the box's elements, on other axes.
    Reshaped,
    /// It is a part of a reshaped view, so others may be using the rest of the box.
    Part,
}

// SAFETY: it acts as a shared reference to an `Allocation`, which is `Sync`.
unsafe impl Send for Placement {}
// SAFETY: as above.
unsafe impl Sync for Placement {}

impl Placement {
    /// The placement of the view that owns `allocation`.
    pub(crate) fn whole(allocation: &Allocation, extents: &[usize]) -> Self {
        let axes = std::array::from_fn(|axis| axis as u8);
        Self {
            allocation: allocation.into(),
            index_box: IndexBox::whole(extents),
            axes,
            fit: Fit::Exact,
        }
    }

    /// Narrows `index_box`, a part of this view's, to `range` of this view's `axis`, if a box can
    /// say that.
    pub(crate) fn narrow(&self, index_box: &mut IndexBox, axis: usize, range: Range<usize>) {
        if self.fit == Fit::Exact {
            index_box.narrow(self.axes[axis].into(), range);
        }
    }

    /// The placement of the part `ranges` of this view, with one range for each of its axes. The
    /// caller must not let it outlive the view.
    pub fn part(&self, ranges: &[Range<usize>]) -> Self {
        let fit = match self.fit {
            Fit::Exact => Fit::Exact,
            Fit::Reshaped | Fit::Part => Fit::Part,
        };
        let mut part = Self { fit, ..*self };
        for (axis, range) in ranges.iter().enumerate() {
            self.narrow(&mut part.index_box, axis, range.clone());
        }
        part
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        // SAFETY: the allocation outlives its windows (invariant 3 of `view`).
        unsafe { self.allocation.as_ref() }
    }

    /// Locks the tracker of the view's allocation.
    #[inline(always)]
    pub(crate) fn tracker(&self) -> MutexGuard<'_, Tracker> {
        self.allocation().tracker.lock()
    }

    /// The view's label.
    pub(crate) fn label(&self) -> &Arc<str> {
        &self.allocation().label
    }

    /// Whether it is the caller's own memory. Work on that must finish before its call returns.
    pub(crate) fn is_borrowed(&self) -> bool {
        self.allocation().is_borrowed
    }

    pub(crate) fn location(&self) -> Location {
        self.allocation().memory.location()
    }
}
