//! All that follows from a launch's kernel, its ranges, and the integers among its captures, which
//! include the extents and strides of its views. Launches that agree in those have one outline.

use super::fast_box;
use super::reach::Reaches;
use crate::kernel::{AnyBody, Proof};
use crate::runtime::hints::MAX_AXES;
use crate::value::device_data::{Encoder, ViewInfo};
use kokkos_ir::analyse::{Derivation, Executor};
use kokkos_ir::program::SHORT_INDEX_LIMIT;
use kokkos_ir::syntax::{Subscript, Usage, Write};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) struct Outline {
    pub(super) walk: Walk,
    /// The subscripts that the launch can use on each axis of each view that is itself a capture,
    /// in the order in which the views are visited.
    pub(super) reaches: SmallVec<[Range<usize>; 16]>,
}

/// How a back end may go through the indices.
#[derive(Clone, Default)]
pub(super) struct Walk {
    /// A number that no other outline has.
    pub(super) outline: u64,
    /// The fast box, on the launch's axes. It lies within every view that has an index as a
    /// subscript, so a back end may load the elements at its indices ahead of any test.
    pub(super) fast: [Range<usize>; MAX_AXES],
    pub(super) derivation: Option<&'static Derivation>,
    /// Whether the views have the strides that the fast loop assumes. The first answer is for a
    /// walk whose last index is the inner one, and the second for one whose first index is.
    has_unit_strides: [bool; 2],
    /// Whether all the views have extents and strides below [`SHORT_INDEX_LIMIT`].
    pub(super) has_short_views: bool,
    /// The size of the largest element of any view.
    pub(super) element_bytes: usize,
    leader: Option<Leader>,
}

/// The view whose layout sets the order in which a grid is walked. It is the first written view
/// that has a preference, or else the first view that has one.
#[derive(Clone, Copy)]
struct Leader {
    is_written: bool,
    prefers_first_inner: bool,
}

/// Appends the captures of `body` to `integers`, which is [`Encoder::of_integers`].
#[inline(always)]
pub(super) fn encode_integers(body: &dyn AnyBody, integers: &mut Encoder) {
    // A host kernel is not analysed, and its captures have no layout on a device.
    if !body.syntax().is_host_only {
        body.encode(integers);
    }
}

impl Outline {
    /// `integers` is what [`encode_integers`] makes of the body.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn of(
        body: &dyn AnyBody,
        integers: &[u8],
        ranges: &[Range<usize>],
        executor: Option<Executor>,
    ) -> Self {
        static OUTLINES: AtomicU64 = AtomicU64::new(0);
        // The fast box starts as the whole launch, and each view can only narrow it.
        let mut walk = Walk {
            outline: OUTLINES.fetch_add(1, Ordering::Relaxed),
            has_unit_strides: [true; 2],
            has_short_views: true,
            ..Walk::default()
        };
        walk.fast[..ranges.len()].clone_from_slice(ranges);
        let usages = body.syntax().captures;
        let mut analysis = Reaches::of(body, integers, ranges);
        let mut reaches = SmallVec::new();
        let mut add_view = |view: ViewInfo<'_>| {
            walk.element_bytes = walk.element_bytes.max(view.element_size);
            let mut sizes = view.extents.iter().chain(view.strides);
            walk.has_short_views &= sizes.all(|&size| size < SHORT_INDEX_LIMIT);
            let Some(capture) = view.capture else { return };
            let usage = &usages[capture];
            walk.narrow_fast_box(&view, usage);
            walk.check_unit_strides(&view, ranges.len());
            walk.consider_as_leader(&view, usage, ranges.len());
            for axis in 0..view.extents.len() {
                let reach = analysis.on_axis(capture, usage, axis);
                reaches.push(reach.unwrap_or(0..usize::MAX));
            }
        };
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut add_view) };

        // Narrowing may have left an axis reversed, or outside its range. Back ends get a plain
        // empty range instead.
        let fast = &mut walk.fast[..ranges.len()];
        for (fast, range) in fast.iter_mut().zip(ranges) {
            if fast.start >= fast.end {
                *fast = range.start..range.start;
            }
        }
        walk.derivation = fast_box::find(body, integers, executor, fast);
        Self { walk, reaches }
    }
}

impl Walk {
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
    pub(super) fn has_unit_strides(&self, first_is_inner: bool) -> bool {
        self.has_unit_strides[usize::from(first_is_inner)]
    }

    /// Whether the written view, or else the first view, lies in memory with the first index
    /// fastest.
    pub(super) fn prefers_first_inner(&self) -> bool {
        self.leader.is_some_and(|leader| leader.prefers_first_inner)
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
