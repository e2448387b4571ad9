//! What the profile is told of a launch.

use super::outline::encode_integers;
use super::reach::Reaches;
use crate::kernel::AnyBody;
use crate::runtime::launch::Launch;
use crate::runtime::observe::LaunchFacts;
use crate::value::device_data::Encoder;
use crate::value::device_data::ViewInfo;
use kokkos_ir::syntax::Write;
use std::ops::Range;

/// # Safety
/// The body's views are borrowed.
#[cold]
pub(super) unsafe fn of(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    is_on_host: bool,
) -> LaunchFacts<'static> {
    let mut integers = Encoder::of_integers();
    encode_integers(body, &mut integers);
    let mut reaches = Reaches::of(body, integers.bytes(), launch.ranges);
    let mut bytes = Some(0usize);
    let mut add = |view: ViewInfo<'_>| {
        let moved = bytes_moved(&view, launch, body, &mut reaches);
        bytes = bytes.zip(moved).map(|(sum, more)| sum.saturating_add(more));
    };
    // SAFETY: the caller's promise.
    unsafe { body.visit_views(&mut add) };

    let obstacle = obstacle(launch, body, is_on_host);
    let fast_indices = match obstacle {
        Some(_) => 0,
        None => launch.fast.iter().map(Range::len).product(),
    };
    LaunchFacts {
        sizes: launch.ranges.iter().map(Range::len).collect(),
        fast_indices,
        obstacle,
        checked: launch.derivation.map_or(&[], |found| &found.kept),
        bytes,
    }
}

/// The size of the box that the launch can touch in `view`, twice if it is read and written.
fn bytes_moved(
    view: &ViewInfo<'_>,
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    reaches: &mut Reaches<'_>,
) -> Option<usize> {
    let syntax = body.syntax();
    let capture = view.capture?;
    let usage = &syntax.captures[capture];
    let is_all_proved = launch
        .derivation
        .is_some_and(|found| found.is_usable && found.kept.is_empty());
    let mut elements = 1;
    for (axis, &extent) in view.extents.iter().enumerate() {
        let reach = match reaches.on_axis(capture, usage, axis) {
            Some(reach) => reach,
            // A subscript that is proved and yet has no narrower bounds wraps around its axis, as
            // `(i + 1) % x.len()` does.
            None if is_all_proved => 0..extent,
            None => return None,
        };
        elements *= (reach.start..reach.end.min(extent)).len();
    }
    // The box around two opposite walls is the whole view. With no loop and no call, though, an
    // index touches at most one element for each place where the view is named.
    if syntax.cost.is_some() && !usage.escapes {
        elements = elements.min(launch.count().saturating_mul(usage.sites.len()));
    }
    let passes = match usage.write {
        Write::Never | Write::Blind => 1,
        _ => 2,
    };
    Some(passes * elements * view.element_size)
}

/// Why no index of the launch runs without checks, if none does.
fn obstacle(launch: &Launch<'_>, body: &dyn AnyBody, is_on_host: bool) -> Option<&'static str> {
    if body.syntax().is_host_only {
        return Some("a `host_kernel!` keeps all its checks");
    }
    if is_on_host && cfg!(debug_assertions) {
        return Some("a debug build keeps all its checks; build with `--release`");
    }
    if is_on_host && !launch.has_unit_strides {
        return Some("a view's elements are not adjacent along the innermost index");
    }
    match launch.derivation {
        None => Some("its ranges lie outside its views, or its sizes keep changing"),
        Some(found) if found.is_usable => None,
        Some(found) if found.kept.is_empty() => Some(
            "the compiler cannot follow it: it passes a view to a method inside a function, or \
             `KOKKOS_CHECK_CUDA=1` refuses it",
        ),
        Some(_) => Some("a subscript looks simple, but could not be proved to be in bounds"),
    }
}
