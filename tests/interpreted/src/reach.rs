//! The memory that the range analysis says a launch cannot touch. Ordering relies on that.

use kokkos_core::backend::{Launch, ViewInfo};
use kokkos_core::kernel::AnyBody;
use std::collections::HashSet;
use std::ops::Range;

/// Larger views are not watched, since each of their elements would be listed.
const MAX_ELEMENTS: usize = 5000;

/// The address of each element that is in a captured view, but beyond the launch's reach in all of them.
///
/// # Safety
/// The body's views are borrowed.
pub(crate) unsafe fn unreachable_elements(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    captures: &[u8],
) -> HashSet<usize> {
    let derivations = body.syntax().derivations;
    let reach = match derivations.reach(body.id()) {
        Some(reach) => reach,
        None => derivations.find_reach(body.id(), &body.describe()),
    };
    let mut views = Vec::new();
    // SAFETY: the caller's promise.
    unsafe { body.visit_views(&mut |view| views.push(view)) };
    let is_small = |view: &ViewInfo<'_>| view.reach() <= MAX_ELEMENTS;
    if !views.iter().all(is_small) || !reach.applies(captures, launch.ranges) {
        return HashSet::new();
    }

    let mut all = HashSet::new();
    let mut reachable = HashSet::new();
    for view in &views {
        let whole: Vec<Range<usize>> = view.extents.iter().map(|&extent| 0..extent).collect();
        let mut reached = whole.clone();
        for (axis, range) in reached.iter_mut().enumerate() {
            if let Some(capture) = view.capture
                && reach.knows(capture, axis)
            {
                let found = reach.on_axis(capture, axis, captures, launch.ranges);
                *range = found.start..found.end.min(range.end);
            }
        }
        all.extend(starts_of_elements(view, &whole));
        reachable.extend(starts_of_elements(view, &reached));
    }
    all.retain(|address| !reachable.contains(address));
    all
}

fn starts_of_elements(view: &ViewInfo<'_>, ranges: &[Range<usize>]) -> Vec<usize> {
    let mut addresses = vec![view.data.addr()];
    for (range, stride) in ranges.iter().zip(view.strides) {
        let mut along = Vec::new();
        for address in addresses {
            along.extend(
                range
                    .clone()
                    .map(|at| address + at * stride * view.element_size),
            );
        }
        addresses = along;
    }
    addresses
}
