//! What one launch of a kernel touches, and how its views lie in memory.

use super::reach::Reaches;
use crate::base::Result;
use crate::kernel::{AnyBody, Proof};
use crate::runtime::hints::MAX_AXES;
use crate::runtime::order::{Access, Mode};
use crate::runtime::queue::{Queue, unreachable_view};
use crate::value::device_data::ViewInfo;
use kokkos_ir::syntax::{Subscript, Usage, Write};
use smallvec::SmallVec;
use std::ops::Range;

/// What a launch needs to know about its kernel's views.
pub(crate) struct Footprint<'a> {
    /// How it touches each view.
    pub(crate) accesses: SmallVec<[Access<'a>; 8]>,
    /// On each axis, the indices that lie within every view which has them as a subscript. The fast
    /// box is a part of this, so a back end may load the elements at those indices ahead of any test.
    pub(crate) fast: SmallVec<[Range<usize>; MAX_AXES]>,
    /// Whether the views have the strides that the fast loop assumes. The first answer is for a
    /// walk whose last index is the inner one, and the second for one whose first index is.
    has_unit_strides: [bool; 2],
    /// The size of the largest element of any view.
    pub(crate) element_bytes: usize,
    leader: Option<Leader>,
}

/// The view whose layout sets the order in which a grid is walked. It is the first written view
/// that has a preference, or else the first view that has one.
#[derive(Clone, Copy)]
struct Leader {
    is_written: bool,
    prefers_first_inner: bool,
}

impl<'a> Footprint<'a> {
    #[inline(always)]
    pub(crate) fn empty() -> Self {
        Self {
            accesses: SmallVec::new(),
            fast: SmallVec::new(),
            has_unit_strides: [true; 2],
            element_bytes: 0,
            leader: None,
        }
    }

    /// Adds the views of `body`, launched over `ranges`, to an empty footprint. This works in
    /// place, since a footprint is too large to move cheaply.
    ///
    /// # Safety
    /// The kernel's views are still borrowed.
    pub(crate) unsafe fn add_body(&mut self, body: &'a dyn AnyBody, ranges: &[Range<usize>]) {
        // The fast box starts as the whole launch, and each view can only narrow it.
        for range in ranges {
            self.fast.push(range.clone());
        }
        let usages = body.syntax().captures;
        let mut reaches = Reaches::of(body, ranges);
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| self.add_view(&view, usages, &mut reaches)) };
        // Narrowing may have left an axis reversed, or outside its range. Back ends get a plain
        // empty range instead.
        for (fast, range) in self.fast.iter_mut().zip(ranges) {
            if fast.start >= fast.end {
                *fast = range.start..range.start;
            }
        }
    }

    fn add_view(&mut self, view: &ViewInfo<'a>, usages: &[Usage], reaches: &mut Reaches<'_>) {
        self.element_bytes = self.element_bytes.max(view.element_size);
        let Some(capture) = view.capture else {
            // The view lies inside a captured value. It can only be read, but we do not know where.
            self.accesses
                .push(Access::whole(view.placement, Mode::Read));
            return;
        };
        let usage = &usages[capture];
        self.narrow_fast_box(view, usage);
        self.check_unit_strides(view, self.fast.len());
        self.consider_as_leader(view, usage, self.fast.len());

        let mode = if usage.write == Write::Never {
            Mode::Read
        } else {
            Mode::Update
        };
        // An access is large, so it is pushed first and then narrowed where it lies.
        self.accesses.push(Access::whole(view.placement, mode));
        let Some(Access { index_box, .. }) = self.accesses.last_mut() else {
            return;
        };
        for axis in 0..view.extents.len() {
            if let Some(reach) = reaches.on_axis(capture, usage, axis) {
                view.placement.narrow(index_box, axis, reach);
            }
        }
        // A write that misses the view is about to fault, and readers must wait to learn that.
        if index_box.is_empty() && usage.write != Write::Never {
            *index_box = view.placement.index_box;
        }
    }

    /// Keeps the indices that are in bounds where they are themselves a subscript of `view`.
    #[inline]
    fn narrow_fast_box(&mut self, view: &ViewInfo<'_>, usage: &Usage) {
        for site in usage.sites {
            for (subscript, &extent) in site.iter().zip(view.extents) {
                if let Subscript::Near { index, offset: 0 } = *subscript {
                    let fast = &mut self.fast[index];
                    fast.end = fast.end.min(extent);
                }
            }
        }
    }

    /// Checks the strides of `view` for both orders of the walk, since that is not chosen yet.
    #[inline]
    fn check_unit_strides(&mut self, view: &ViewInfo<'_>, launch_axes: usize) {
        for (holds, first_is_inner) in self.has_unit_strides.iter_mut().zip([false, true]) {
            let proof = Proof::for_walk(launch_axes, first_is_inner);
            if let Some(axis) = proof.unit_axis(view.strides.len()) {
                *holds &= view.strides[axis] == 1;
            }
        }
    }

    /// Lets `view` set the order of the walk, if it has a better claim than the leader so far.
    #[inline]
    fn consider_as_leader(&mut self, view: &ViewInfo<'_>, usage: &Usage, launch_axes: usize) {
        if launch_axes < 2 {
            return;
        }
        let is_written = usage.write != Write::Never;
        let has_better_claim = match self.leader {
            Some(leader) => is_written && !leader.is_written,
            None => true,
        };
        if has_better_claim
            && let Some(first) = stride_along(view, usage, 0)
            && let Some(last) = stride_along(view, usage, launch_axes - 1)
        {
            self.leader = Some(Leader {
                is_written,
                prefers_first_inner: first < last,
            });
        }
    }

    /// Whether the views have the strides that the fast loop assumes of a walk in this order.
    #[inline]
    pub(crate) fn has_unit_strides(&self, first_is_inner: bool) -> bool {
        self.has_unit_strides[usize::from(first_is_inner)]
    }

    /// Whether the written view, or else the first view, lies in memory with the first index
    /// fastest.
    pub(crate) fn prefers_first_inner(&self) -> bool {
        self.leader.is_some_and(|leader| leader.prefers_first_inner)
    }

    /// Fails if `queue` cannot reach one of the views.
    pub(crate) fn check_reachable(&self, label: &str, queue: &dyn Queue) -> Result<()> {
        for access in &self.accesses {
            if !queue.reaches(access.view.location()) {
                return Err(unreachable_view(label, queue, access.view));
            }
        }
        Ok(())
    }
}

/// The stride of the axis of `view` that the loop index `loop_index` runs along, in the first place
/// where the kernel indexes the view.
fn stride_along(view: &ViewInfo<'_>, usage: &Usage, loop_index: usize) -> Option<usize> {
    let site = usage.sites.first()?;
    let axis = site.iter().position(|subscript| match *subscript {
        Subscript::Near { index, .. } => index == loop_index,
        _ => false,
    })?;
    view.strides.get(axis).copied()
}
