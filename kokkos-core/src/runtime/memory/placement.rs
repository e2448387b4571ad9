//! Where in an allocation a view lies.

use super::{Allocation, Location};
use crate::runtime::order::{IndexBox, MAX_RANK};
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
    pub(crate) axes: [u8; MAX_RANK],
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
    pub(crate) fn whole(allocation: &Allocation, extents: &[usize]) -> Self {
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
        // SAFETY: the allocation outlives its windows (invariant 3 of `view`).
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
