//! Which kernels can share a launch, and the variant that each then takes. `fused.cu` runs them.
//!
//! Whether their data allows it is for ordering to say. This file only asks whether one way of
//! dealing out the indices suits them all.

use super::{CaptureSet, LaunchKind, Profile, Variant};
use kokkos_core::backend::Launch;
use kokkos_ir::syntax::KernelSyntax;
use smallvec::SmallVec;
use std::ops::Range;

/// The most kernels of one launch. More would gain little, and take long to compile.
pub(crate) const MAX_PARTS: usize = 8;

/// The shape of a launch that can be fused.
#[derive(Clone)]
pub(crate) struct Fusible {
    pub(crate) variant: Variant,
    ranges: SmallVec<[Range<usize>; 3]>,
    /// Whether an index is so cheap that a thread can take any number of them.
    pub(crate) is_light: bool,
    is_reduction: bool,
}

impl Fusible {
    /// That of a launch which would run `variant`, unless its threads work together on anything
    /// but a reduction.
    #[inline]
    pub(crate) fn of(profile: &Profile, variant: Variant, launch: &Launch<'_>) -> Option<Self> {
        if !profile.is_fusible || variant.is_jammed() || variant.exchange_bytes > 0 {
            return None;
        }
        Some(Self {
            variant,
            ranges: launch.ranges.iter().cloned().collect(),
            is_light: profile.is_light,
            is_reduction: profile.kind == LaunchKind::Reduce,
        })
    }

    fn indices_per_thread(&self) -> usize {
        self.variant.width * self.variant.runs
    }

    /// Whether it can come after `earlier` in one launch.
    #[inline]
    pub(crate) fn can_follow(&self, earlier: &Self) -> bool {
        // A costly body must not be unrolled more often than it would be by itself.
        let bears_unrolling = !self.is_reduction
            || earlier.is_light
            || earlier.indices_per_thread() >= self.indices_per_thread();
        let has_same_walk = self.ranges == earlier.ranges
            && self.variant.first_is_inner == earlier.variant.first_is_inner;
        !earlier.is_reduction && has_same_walk && bears_unrolling
    }

    /// The position of the part that deals out the indices for all `parts`.
    pub(crate) fn leader<'a>(parts: impl Iterator<Item = &'a Self>) -> usize {
        // A reduction's order is fixed. Among loops, the costly ones care most about their shape,
        // and the narrowest accesses are aligned for every part.
        let claim = |part: &Self| {
            let size = if part.is_light {
                part.variant.width
            } else {
                part.indices_per_thread()
            };
            (!part.is_reduction, part.is_light, size)
        };
        let leader = parts.enumerate().min_by_key(|(_, part)| claim(part));
        leader.map_or(0, |(position, _)| position)
    }

    /// The variant of a kernel with this `syntax`, when `leader` deals out its indices.
    pub(crate) fn variant_under(&self, leader: &Self, syntax: &KernelSyntax) -> Variant {
        let own = self.variant;
        let led = leader.variant;
        // Another part may write a view that this one reads at its own index.
        let mut read_only = CaptureSet::default();
        for (capture, usage) in syntax.captures.iter().enumerate() {
            let is_at = |index| matches!(usage.axis_near(index), Some((_, 0)));
            let is_own = (0..self.ranges.len()).all(is_at);
            if own.read_only.contains(capture) && !is_own {
                read_only.insert(capture);
            }
        }
        let mut tiling = led.tiling;
        // That limit on registers was chosen for the leader's code alone.
        tiling.resident_blocks = 0;
        Variant {
            width: led.width,
            runs: led.runs,
            is_aligned: led.width == 1 || (own.is_aligned && led.width <= own.width),
            tiling,
            loops: led.loops,
            read_only,
            ..own
        }
    }
}
