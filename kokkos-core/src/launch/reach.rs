//! The box of a view that a launch can touch.
//!
//! Ordering uses it, so that launches on different parts of one view need not wait for each other.
//! For example, this kernel runs over `0..50`:
//!
//! ```text
//! |i| y[i] = if i > 0 { x[i - 1] } else { 0.0 } + x[i + 1]
//! ```
//!
//! It writes `0..50` of `y`. In `x` it reaches `0..49` and `1..51`, so it reads `0..51`.
//!
//! Those subscripts are *near* an index, which the macro can see, even in a `host_kernel!`. For all
//! others, the compiler's range analysis is asked. One that depends on data reaches its whole axis.

use super::fast_box::with_room_to_analyse;
use crate::kernel::AnyBody;
use kokkos_ir::analyse::Reach;
use kokkos_ir::syntax::{Subscript, Usage, Write};
use std::ops::Range;

/// Answers for one launch. It consults the range analysis only if it has to.
pub(super) struct Reaches<'a> {
    body: &'a dyn AnyBody,
    ranges: &'a [Range<usize>],
    /// The integers among its captures, in a device's layout.
    integers: &'a [u8],
    /// Whether the analysis applies to those, once that has been asked.
    applies: Option<bool>,
}

impl<'a> Reaches<'a> {
    #[inline]
    pub(super) fn of(
        body: &'a dyn AnyBody,
        integers: &'a [u8],
        ranges: &'a [Range<usize>],
    ) -> Self {
        Self {
            body,
            ranges,
            integers,
            applies: None,
        }
    }

    /// The subscripts that the launch can use on `axis` of the view `capture`, or `None` for any.
    #[inline]
    pub(super) fn on_axis(
        &mut self,
        capture: usize,
        usage: &Usage,
        axis: usize,
    ) -> Option<Range<usize>> {
        let mut hull: Option<Range<usize>> = None;
        let mut is_all_near = !usage.escapes;
        for site in usage.sites {
            match near_reach(site.get(axis), self.ranges) {
                Some(reach) => hull = Some(around(hull, reach)),
                None => is_all_near = false,
            }
        }
        if is_all_near {
            // With no site, the kernel only asks for the view's extents, and touches no element.
            return Some(hull.unwrap_or(0..0));
        }
        // Private copies are merged into the whole view.
        if usage.write == Write::Adds {
            return None;
        }
        // A back end may load the elements at near subscripts even where the kernel never does.
        let analysed = self.analysed(capture, axis)?;
        Some(around(hull, analysed))
    }

    fn analysed(&mut self, capture: usize, axis: usize) -> Option<Range<usize>> {
        let body = self.body;
        let ranges = self.ranges;
        if body.syntax().is_host_only || ranges.iter().any(Range::is_empty) {
            return None;
        }
        let reach = reach_of(body);
        if !reach.knows(capture, axis) {
            return None;
        }
        let integers = self.integers;
        let applies = self
            .applies
            .get_or_insert_with(|| reach.applies(integers, ranges));
        applies.then(|| reach.on_axis(capture, axis, integers, ranges))
    }
}

/// Whether a kernel may print. It is not a `host_kernel!`.
pub fn may_print(body: &dyn AnyBody) -> bool {
    reach_of(body).may_print
}

fn reach_of(body: &dyn AnyBody) -> &'static Reach {
    let derivations = body.syntax().derivations;
    match derivations.reach(body.id()) {
        Some(reach) => reach,
        None => with_room_to_analyse(|| derivations.find_reach(body.id(), &body.describe())),
    }
}

/// The smallest range that has both.
#[inline]
fn around(hull: Option<Range<usize>>, more: Range<usize>) -> Range<usize> {
    match hull {
        Some(hull) => hull.start.min(more.start)..hull.end.max(more.end),
        None => more,
    }
}

/// The values that `subscript` can take at the indices in `ranges`, if it is near one of them.
#[inline]
fn near_reach(subscript: Option<&Subscript>, ranges: &[Range<usize>]) -> Option<Range<usize>> {
    let Some(&Subscript::Near { index, offset }) = subscript else {
        return None;
    };
    let range = &ranges[index];
    // Beyond `isize::MAX`, adding the offset may wrap around and land anywhere.
    if range.end > isize::MAX as usize {
        return None;
    }
    // What would fall below zero is cut off.
    let shift = |bound: usize| bound.saturating_add_signed(offset as isize);
    Some(shift(range.start)..shift(range.end))
}
