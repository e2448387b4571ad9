//! Which kernels can share a launch, and the variant that each then takes.
//!
//! Whether their data allows it is for ordering to say. This file only asks whether one way of
//! dealing out the indices suits them all.

use super::limits::WARP_SIZE;
use super::{CaptureSet, LaunchKind, Profile, Variant};
use kokkos_core::backend::Launch;
use kokkos_ir::syntax::KernelSyntax;
use smallvec::SmallVec;
use std::ops::Range;

/// The most kernels of one launch. More would gain little, and take long to compile.
pub(crate) const MAX_PARTS: usize = 8;
/// The most threads of a launch that is one block. Each of so many still has 128 registers.
pub(crate) const MAX_ONE_BLOCK_THREADS: usize = 512;
/// One processor does so much work in less time than a launch takes to start.
const MAX_ONE_BLOCK_COST: usize = 1 << 17;

/// How several kernels share a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Fusion {
    /// They have one box, and a thread takes its indices through all of them. See `fused.cu`.
    #[default]
    ByIndex,
    /// They are tiny, and one block runs them in turn. See `one_block.cu`.
    InOneBlock,
}

/// The shape of a launch that can be fused.
#[derive(Clone, PartialEq)]
pub(crate) struct Fusible {
    pub(crate) variant: Variant,
    ranges: SmallVec<[Range<usize>; 3]>,
    /// Whether an index is so cheap that a thread can take any number of them.
    pub(crate) is_light: bool,
    is_reduction: bool,
    /// If it is tiny enough for one block, the threads that it needs there.
    one_block_threads: Option<usize>,
}

impl Fusible {
    /// That of a launch which would run `variant`, unless its threads work together on anything
    /// but a reduction.
    #[inline]
    pub(crate) fn of(profile: &Profile, variant: Variant, launch: &Launch<'_>) -> Option<Self> {
        if !profile.is_fusible || variant.is_jammed() {
            return None;
        }
        // Parts do not exchange elements with their warps, which only a brief launch can afford.
        if variant.exchange_bytes > 0 && !profile.is_brief(launch.count()) {
            return None;
        }
        let positions = launch.leaves.len;
        let is_tiny = profile.kind == LaunchKind::For
            && positions <= MAX_ONE_BLOCK_THREADS
            && profile.costs_at_most(positions, MAX_ONE_BLOCK_COST);
        Some(Self {
            variant: Variant {
                exchange_bytes: 0,
                ..variant
            },
            ranges: launch.ranges.iter().cloned().collect(),
            is_light: profile.is_light,
            is_reduction: profile.kind == LaunchKind::Reduce,
            one_block_threads: is_tiny.then(|| positions.next_multiple_of(WARP_SIZE)),
        })
    }

    fn indices_per_thread(&self) -> usize {
        self.variant.width * self.variant.runs
    }

    /// Whether it can come after `earlier` in a launch that is fused by index.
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

    /// Whether one block can run both it and `other`. A program has one rank for all its parts.
    #[inline]
    pub(crate) fn can_share_block(&self, other: &Self) -> bool {
        let are_tiny = self.one_block_threads.is_some() && other.one_block_threads.is_some();
        are_tiny && self.ranges.len() == other.ranges.len()
    }

    /// The threads of the block that runs all of `parts`.
    pub(crate) fn one_block_threads<'a>(parts: impl Iterator<Item = &'a Self>) -> usize {
        let each = parts.filter_map(|part| part.one_block_threads);
        each.max().unwrap_or(WARP_SIZE)
    }

    /// Its variant in such a block, where an earlier part may have written any view.
    pub(crate) fn variant_in_one_block(&self) -> Variant {
        Variant {
            width: 1,
            runs: 1,
            is_aligned: true,
            read_only: CaptureSet::default(),
            ..self.variant
        }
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
