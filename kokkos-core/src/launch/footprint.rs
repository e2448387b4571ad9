//! What one launch of a kernel touches, and where its bounds checks can be skipped.

use crate::base::Result;
use crate::kernel::{AnyBody, Proof};
use crate::launch::hints::MAX_AXES;
use crate::runtime::order::{Access, IndexBox, Mode};
use crate::runtime::queue::{Queue, unreachable_view};
use crate::value::device_data::ViewInfo;
use kokkos_ir::syntax::{Subscript, Usage, Write};
use smallvec::SmallVec;
use std::ops::Range;

pub(crate) struct Footprint<'a> {
    pub(crate) accesses: SmallVec<[Access<'a>; 8]>,
    /// On each axis, the indices for which every hoisted check passes.
    pub(crate) fast: SmallVec<[Range<usize>; MAX_AXES]>,
    /// As in a launch whose last index is the inner one, and as in one whose first is.
    pub(crate) has_unit_strides: [bool; 2],
    /// The size of the largest element of any view.
    pub(crate) element_bytes: usize,
    /// Whether the view that sets the order of the walk is written, and whether it prefers the first index.
    leader: Option<(bool, bool)>,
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

    /// Fills an empty footprint in place, since it is too large to move.
    ///
    /// # Safety
    /// The kernel's views are still borrowed.
    pub(crate) unsafe fn add_body(&mut self, body: &'a dyn AnyBody, ranges: &[Range<usize>]) {
        ranges
            .iter()
            .for_each(|range| self.fast.push(range.clone()));
        let usages = body.syntax().captures;
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| self.add(&view, usages, ranges)) };
        for (fast, range) in self
            .fast
            .iter_mut()
            .zip(ranges)
            .filter(|(fast, _)| fast.start >= fast.end)
        {
            *fast = range.start..range.start;
        }
    }

    fn add(&mut self, view: &ViewInfo<'a>, usages: &[Usage], ranges: &[Range<usize>]) {
        self.element_bytes = self.element_bytes.max(view.element_size);
        let Some(usage) = view.capture.map(|capture| &usages[capture]) else {
            return self
                .accesses
                .push(Access::whole(view.placement, Mode::Read));
        };
        for site in usage.sites {
            for (subscript, &extent) in site.iter().zip(view.extents) {
                if let Subscript::Near { index, offset } = *subscript {
                    let (fast, in_bounds) = (
                        &mut self.fast[index],
                        shifted(&(0..extent), -i64::from(offset)),
                    );
                    *fast = fast.start.max(in_bounds.start)..fast.end.min(in_bounds.end);
                }
            }
        }
        if usage
            .least_extents
            .iter()
            .zip(view.extents)
            .any(|(least, extent)| least > extent)
        {
            self.fast[0].end = 0;
        }
        for (holds, first_is_inner) in self.has_unit_strides.iter_mut().zip([false, true]) {
            let axis = Proof::for_walk(ranges.len(), first_is_inner).unit_axis(view.strides.len());
            *holds &= axis.is_none_or(|axis| view.strides[axis] == 1);
        }
        let is_written = usage.write != Write::Never;
        if ranges.len() > 1
            && self
                .leader
                .is_none_or(|(leader_is_written, _)| is_written && !leader_is_written)
        {
            let stride_of = |wanted: usize| {
                let follows = |subscript: &Subscript| matches!(*subscript, Subscript::Near { index, .. } if index == wanted);
                view.strides
                    .get(usage.sites.first()?.iter().position(follows)?)
            };
            let strides = stride_of(0).zip(stride_of(ranges.len() - 1));
            self.leader = strides
                .map(|(first, last)| (is_written, first < last))
                .or(self.leader);
        }
        let mode = if is_written { Mode::Update } else { Mode::Read };
        self.accesses.push(Access::whole(view.placement, mode));
        if let Some(access) = self.accesses.last_mut().filter(|_| !usage.escapes) {
            narrow_to_reach(&mut access.index_box, view, usage, ranges);
        }
    }

    /// Whether the written view, or else the first view, lies in memory with the first index fastest.
    pub(crate) fn prefers_first_inner(&self) -> bool {
        self.leader.is_some_and(|(_, prefers)| prefers)
    }

    /// Fails if `queue` cannot reach one of the views.
    pub(crate) fn check_reachable(&self, label: &str, queue: &dyn Queue) -> Result<()> {
        match self
            .accesses
            .iter()
            .find(|access| !queue.reaches(access.view.location()))
        {
            Some(access) => Err(unreachable_view(label, queue, access.view)),
            None => Ok(()),
        }
    }
}

fn shifted(range: &Range<usize>, offset: i64) -> Range<usize> {
    let shift = |bound: usize| bound.saturating_add_signed(offset as isize);
    shift(range.start)..shift(range.end)
}

/// Keeps the box of `view` that the indices in `ranges` can touch.
fn narrow_to_reach(
    index_box: &mut IndexBox,
    view: &ViewInfo<'_>,
    usage: &Usage,
    ranges: &[Range<usize>],
) {
    for axis in 0..view.extents.len() {
        let touched = usage.sites.iter().map(|site| match site.get(axis) {
            // An index that wraps around lands anywhere.
            Some(&Subscript::Near { index, offset })
                if ranges[index].end <= isize::MAX as usize =>
            {
                shifted(&ranges[index], offset.into())
            }
            _ => 0..usize::MAX,
        });
        let hull = touched.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        view.placement.narrow(index_box, axis, hull.unwrap_or(0..0));
    }
    // A write that misses the view is about to fault, and readers must wait to learn that.
    if index_box.is_empty() && usage.write != Write::Never {
        *index_box = view.placement.index_box;
    }
}
