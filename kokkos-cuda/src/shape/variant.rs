//! What one compilation of a kernel takes for granted about its launches.

use super::LaunchKind;
use super::limits::{MAX_THREADS, WARP_SIZE};
use super::tiling::{Tiling, axis_at};
use kokkos_ir::program::Tile;

/// One compilation of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variant {
    /// Each thread takes `runs` runs of `width` consecutive indices.
    pub(crate) width: usize,
    pub(crate) runs: usize,
    /// Whether a run of each staged view can move in one access.
    pub(crate) is_aligned: bool,
    /// Whether neighbouring threads differ in the first index of a box, and not in the last.
    pub(crate) first_is_inner: bool,
    /// How a `parallel_for` divides a box among its threads.
    pub(crate) tiling: Tiling,
    /// In a reduction over a box, the axis along which a warp's lanes lie.
    pub(crate) lane_axis: usize,
    /// In a reduction over a box, whether several blocks share a strip.
    pub(crate) has_parts: bool,
    /// Whether the blocks of a reduction are so few that they publish their trees for the last.
    pub(crate) has_few_blocks: bool,
    /// Whether a `parallel_for` has more tiles than its grid has blocks.
    pub(crate) loops: bool,
    /// The views whose first axis has stride 1.
    pub(crate) unit_first_stride: CaptureSet,
    /// The views whose last axis has stride 1.
    pub(crate) unit_last_stride: CaptureSet,
    /// The views whose addresses are also parameters of their own, which is how the compiler is
    /// told that nothing writes them.
    pub(crate) read_only: CaptureSet,
    /// The views whose elements all start at multiples of their [widest
    /// access](super::widest_access), which is more than their type promises.
    pub(crate) wide_elements: CaptureSet,
    /// The views of which each block has a private copy.
    pub(crate) privates: CaptureSet,
    /// Whether those need more shared memory than a function has unless it asks.
    pub(crate) has_large_shared: bool,
    /// The shared memory that each thread has for exchanging elements with its warp.
    pub(crate) exchange_bytes: usize,
    pub(crate) team_size: usize,
    pub(crate) vector_length: usize,
    /// Whether scratch is in global memory.
    pub(crate) spills: bool,
}

/// Some of a kernel's first 32 captures. A variant knows nothing about later ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CaptureSet(u32);

impl Variant {
    /// One that takes nothing for granted.
    pub(crate) fn plain() -> Self {
        Self {
            width: 1,
            runs: 1,
            ..Self::default()
        }
    }

    /// Whether a thread runs several indices together.
    pub(crate) fn is_jammed(&self) -> bool {
        self.tiling.jam_step > 0
    }

    /// Those indices, in a launch of `rank` axes.
    pub(crate) fn tile(&self, rank: usize) -> Option<Tile> {
        if !self.is_jammed() {
            return None;
        }
        let mut tile = Tile {
            counts: vec![1; rank],
            steps: vec![1; rank],
        };
        for (depth, &count) in self.tiling.counts.iter().enumerate().take(rank) {
            tile.counts[axis_at(depth, rank, self.first_is_inner)] = count.into();
        }
        tile.steps[axis_at(0, rank, self.first_is_inner)] = self.tiling.jam_step.into();
        Some(tile)
    }

    /// The blocks that a processor should have room for. A scan's blocks wait on each other, so it
    /// needs many.
    pub(crate) fn resident_blocks(&self, kind: LaunchKind) -> Option<usize> {
        if self.tiling.resident_blocks > 0 {
            return Some(self.tiling.resident_blocks.into());
        }
        (kind == LaunchKind::Scan && self.runs > 2).then_some(4)
    }

    /// The most threads in a block. Teams share a block only if each fits in a warp.
    pub(crate) fn block_threads(&self) -> usize {
        if self.team_size > WARP_SIZE {
            self.team_size
        } else {
            MAX_THREADS
        }
    }
}

impl CaptureSet {
    pub(super) fn can_hold(capture: usize) -> bool {
        capture < u32::BITS as usize
    }

    pub(super) fn insert(&mut self, capture: usize) {
        self.0 |= 1 << capture;
    }

    pub(crate) fn contains(self, capture: usize) -> bool {
        Self::can_hold(capture) && self.0 & (1 << capture) != 0
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }
}
