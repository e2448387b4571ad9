//! What one launch of a kernel touches, and how it may be walked.

use super::outline::{Outline, Walk};
use super::recent::with_outline;
use crate::base::Result;
use crate::kernel::AnyBody;
use crate::runtime::order::{Access, Mode};
use crate::runtime::queue::{Queue, unreachable_view};
use crate::value::device_data::ViewInfo;
use kokkos_ir::analyse::Executor;
use kokkos_ir::syntax::Write;
use smallvec::SmallVec;
use std::ops::Range;

/// What a launch needs to know about its kernel's views.
#[derive(Default)]
pub(super) struct Footprint<'a> {
    /// How it touches each view.
    pub(super) accesses: SmallVec<[Access<'a>; 8]>,
    pub(super) walk: Walk,
}

impl<'a> Footprint<'a> {
    /// Adds the views of `body`, launched over `ranges`, to an empty footprint. This works in
    /// place, since a footprint is too large to move cheaply.
    ///
    /// # Safety
    /// The kernel's views are still borrowed.
    pub(super) unsafe fn add_body(
        &mut self,
        body: &'a dyn AnyBody,
        ranges: &[Range<usize>],
        executor: Option<Executor>,
    ) {
        let usages = body.syntax().captures;
        let mut add_views = |outline: &Outline| {
            self.walk = outline.walk.clone();
            let mut reaches = &outline.reaches[..];
            let mut add_view = |view: ViewInfo<'a>| match view.capture {
                Some(capture) => {
                    let (own, later) = reaches.split_at(view.extents.len());
                    self.add_capture(&view, usages[capture].write, own);
                    reaches = later;
                }
                // The view lies inside a captured value, so we do not know where it is used.
                None => {
                    let mode = if view.is_written_part {
                        Mode::Update
                    } else {
                        Mode::Read
                    };
                    self.accesses.push(Access::whole(view.placement, mode));
                }
            };
            // SAFETY: the caller's promise.
            unsafe { body.visit_views(&mut add_view) };
        };
        // SAFETY: the caller's promise.
        unsafe { with_outline(body, ranges, executor, &mut add_views) };
    }

    #[inline]
    fn add_capture(&mut self, view: &ViewInfo<'a>, write: Write, reaches: &[Range<usize>]) {
        let mode = if write == Write::Never {
            Mode::Read
        } else {
            Mode::Update
        };
        // An access is large, so it is made where it is to lie, and then narrowed there.
        let whole = || Access::whole(view.placement, mode);
        self.accesses.extend(std::iter::once_with(whole));
        let Some(access) = self.accesses.last_mut() else {
            return;
        };
        access.capture = view.capture;
        let index_box = &mut access.index_box;
        for (axis, reach) in reaches.iter().enumerate() {
            view.placement.narrow(index_box, axis, reach.clone());
        }
        // A write that misses the view is about to fault, and readers must wait to learn that.
        if write != Write::Never && index_box.is_empty() {
            *index_box = view.placement.index_box;
        }
    }

    /// Fails if `queue` cannot reach one of the views.
    pub(super) fn check_reachable(&self, label: &str, queue: &dyn Queue) -> Result<()> {
        for access in &self.accesses {
            if !queue.reaches(access.view.location()) {
                return Err(unreachable_view(label, queue, access.view));
            }
        }
        Ok(())
    }
}
