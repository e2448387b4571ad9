//! What one launch of a kernel touches, and where its bounds checks can be skipped.

use super::{AnyBody, ViewInfo};
use crate::backend::Queue;
use crate::ir::syntax::{Subscript, Usage, Write};
use crate::order::{Access, Mode, Region};
use crate::view::Placement;
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::ops::Range;

pub(crate) struct Footprint<'a> {
    pub(crate) accesses: SmallVec<[Access<'a>; 8]>,
    /// The indices for which every hoisted check passes.
    pub(crate) fast: Range<usize>,
}

impl<'a> Footprint<'a> {
    /// # Safety
    /// The kernel's views are still borrowed.
    pub(crate) unsafe fn of(body: &'a dyn AnyBody, range: &Range<usize>) -> Self {
        let mut footprint = Self { accesses: SmallVec::new(), fast: range.clone() };
        let usages = body.syntax().captures;
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| footprint.add(&view, usages, range)) };
        if footprint.fast.is_empty() {
            footprint.fast = range.start..range.start;
        }
        footprint
    }

    fn add(&mut self, view: &ViewInfo<'a>, usages: &[Usage], range: &Range<usize>) {
        let Some(usage) = view.capture.map(|capture| &usages[capture]) else {
            return self.accesses.push(Access::whole(view.placement, Mode::Read));
        };
        for site in usage.sites {
            for (subscript, &extent) in site.iter().zip(view.extents) {
                if let Subscript::Near { offset, .. } = *subscript {
                    let in_bounds = shifted(&(0..extent), -i64::from(offset));
                    self.fast = self.fast.start.max(in_bounds.start)..self.fast.end.min(in_bounds.end);
                }
            }
        }
        if matches!(view.strides, [stride] if *stride != 1) {
            self.fast.end = 0;
        }
        let mode = if usage.write == Write::Never { Mode::Read } else { Mode::Update };
        self.accesses.push(Access { view: view.placement, region: reach(view, usage, range), mode });
    }

    /// Fails if `queue` cannot reach one of the views.
    pub(crate) fn check_reachable(&self, label: &str, queue: &dyn Queue) -> Result<()> {
        match self.accesses.iter().find(|access| !queue.reaches(access.view.location())) {
            Some(access) => Err(unreachable_view(label, queue, access.view)),
            None => Ok(()),
        }
    }
}

#[cold]
fn unreachable_view(label: &str, queue: &dyn Queue, view: &Placement) -> Error {
    let (space, home) = (queue.name(), queue.memory().location());
    let (view, location) = (view.label(), view.location());
    Error::new(
        ErrorKind::WrongMemory,
        format!(
            "kernel `{label}` runs on {space}, which uses {home} and cannot reach view `{view}` in \
             {location}; make the view on this space, or `deep_copy` it into one that is"
        ),
    )
}

fn shifted(range: &Range<usize>, offset: i64) -> Range<usize> {
    let shift = |bound: usize| bound.saturating_add_signed(offset as isize);
    shift(range.start)..shift(range.end)
}

/// The box of `view` that the indices in `range` can touch.
fn reach(view: &ViewInfo<'_>, usage: &Usage, range: &Range<usize>) -> Region {
    let whole = view.placement.region;
    if usage.escapes {
        return whole;
    }
    let mut region = whole;
    for axis in 0..view.extents.len() {
        let touched = usage.sites.iter().map(|site| match site.get(axis) {
            // An index that wraps around lands anywhere.
            Some(&Subscript::Near { offset, .. }) if range.end <= isize::MAX as usize => {
                shifted(range, offset.into())
            }
            _ => 0..usize::MAX,
        });
        let hull = touched.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        region.narrow(view.placement.axes[axis].into(), hull.unwrap_or(0..0));
    }
    // A write that misses the view is about to fault, and readers must wait to learn that.
    if region.is_empty() && usage.write != Write::Never { whole } else { region }
}
