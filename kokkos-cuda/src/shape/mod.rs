//! Launch arithmetic, as pure functions: which variant of a kernel runs, and on what grid.

mod grid;
mod profile;
mod teams;

pub(crate) use grid::{ARRIVAL_COUNTERS, Grid, partials, published_trees};
pub(crate) use profile::{Pattern, Profile};

use kokkos_core::backend::Launch;
use kokkos_core::kernel::AnyBody;
use kokkos_ir::syntax::Write;
use smallvec::{SmallVec, smallvec};

/// Of a block's 48 KiB of shared memory, the rest is for the library's own arrays.
const SHARED_BYTES: usize = 40 << 10;
const SHARED_ALIGNMENT: usize = 16;
/// With private copies, each block should have much work to do before it merges them.
const PRIVATE_BLOCKS_PER_PROCESSOR: usize = 8;
/// Only so many captures have bits in a variant.
pub(crate) const SPECIALISED_CAPTURES: usize = 32;

/// One compilation of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variant {
    /// Each thread takes `runs` runs of `width` consecutive indices.
    pub(crate) width: usize,
    pub(crate) runs: usize,
    /// Whether a run of each staged view can move in one access.
    pub(crate) is_aligned: bool,
    pub(crate) first_is_inner: bool,
    /// Whether a box has more tiles than its grid has blocks.
    pub(crate) loops: bool,
    /// A bit for each captured view whose first axis has stride 1, and whose last has.
    pub(crate) unit_strides: [u32; 2],
    /// A bit for each view that is also a parameter of its own, which tells the compiler that nothing writes it.
    pub(crate) read_only: u32,
    /// A bit for each view of which a block has a private copy.
    pub(crate) privates: u32,
    pub(crate) team_size: usize,
    pub(crate) vector_length: usize,
    /// Whether scratch is in global memory.
    pub(crate) spills: bool,
}

impl Variant {
    pub(crate) fn plain() -> Self {
        Self {
            width: 1,
            runs: 1,
            ..Self::default()
        }
    }

    /// The blocks that a processor should have room for. A scan's blocks wait on each other, so it needs many.
    pub(crate) fn resident_blocks(&self, pattern: Pattern) -> Option<usize> {
        (pattern == Pattern::Scan && self.runs > 2).then_some(4)
    }

    /// The most threads in a block. Teams share a block only if each fits in a warp.
    pub(crate) fn block_threads(&self) -> usize {
        if self.team_size > 32 {
            self.team_size
        } else {
            grid::MAX_THREADS
        }
    }
}

/// Everything about one launch that is arithmetic.
pub(crate) struct Shape {
    pub(crate) variant: Variant,
    pub(crate) grid: Grid,
    /// Where scratch and private copies start in shared memory, and where they end.
    pub(crate) shared: [usize; 3],
    /// Where each scratch array starts in a team's part, and where the last ends.
    pub(crate) scratch_offsets: SmallVec<[usize; 4]>,
    /// The global memory that scratch takes.
    pub(crate) spill_bytes: usize,
    /// The addresses of the read-only views.
    pub(crate) read_only: SmallVec<[usize; 8]>,
}

impl Shape {
    /// # Safety
    /// The body's views are borrowed.
    #[inline]
    pub(crate) unsafe fn of(
        profile: &Profile,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        processors: usize,
    ) -> Self {
        let mut variant = Variant {
            first_is_inner: launch.first_is_inner,
            ..Variant::plain()
        };
        let (mut scratch_offsets, mut scratch, leaves) = (smallvec![0], 0, launch.leaves.len);
        for bytes in launch.scratch {
            scratch += bytes.next_multiple_of(SHARED_ALIGNMENT);
            scratch_offsets.push(scratch);
        }
        let mut room = SHARED_BYTES.saturating_sub(profile.shared_partial_bytes(usize::MAX));
        let mut block_scratch = 0;
        if let Some(team) = profile.team {
            (variant.team_size, variant.vector_length) =
                teams::sizes(launch.hints, team.nests, leaves, scratch, room);
            block_scratch = scratch * (variant.block_threads() / variant.team_size);
            variant.spills = block_scratch > room;
        }
        let shared_scratch = if variant.spills { 0 } else { block_scratch };
        room -= shared_scratch;

        let (mut is_aligned, mut private_bytes, usages) = (true, 0, body.syntax().captures);
        let mut read_only = SmallVec::new();
        let mut survey = |view: kokkos_core::backend::ViewInfo<'_>| {
            let capture = view.capture?;
            let first = view
                .data
                .addr()
                .wrapping_add(launch.ranges[0].start.wrapping_mul(view.element_size));
            is_aligned &= profile.is_aligned(capture, first);
            let bit = 1u32.checked_shl(capture.min(SPECIALISED_CAPTURES) as u32)?;
            for (mask, stride) in variant
                .unit_strides
                .iter_mut()
                .zip([view.strides.first(), view.strides.last()])
            {
                *mask |= if stride == Some(&1) { bit } else { 0 };
            }
            // A scan may write what its kernel has read. Staged views are loaded ahead of any store anyway.
            if usages[capture].write == Write::Never
                && profile.pattern != Pattern::Scan
                && !profile.only_stages(capture)
            {
                variant.read_only |= bit;
                read_only.push(view.data.expose_provenance());
            }
            let adds = usages[capture].write == Write::Adds && profile.pattern != Pattern::Scan;
            let bytes = adds
                .then(|| (view.reach() * view.element_size).next_multiple_of(SHARED_ALIGNMENT))?;
            (bytes > 0 && private_bytes + bytes <= room).then(|| {
                (variant.privates, private_bytes) = (variant.privates | bit, private_bytes + bytes)
            })
        };
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| _ = survey(view)) };
        (variant.width, variant.runs) = profile.per_thread(is_aligned, leaves);
        variant.is_aligned = is_aligned || variant.width == 1;

        let mut most_blocks = if variant.privates == 0 {
            usize::MAX
        } else {
            PRIVATE_BLOCKS_PER_PROCESSOR * processors
        };
        if variant.spills {
            most_blocks = most_blocks.min(teams::spilling_blocks(block_scratch, processors));
        }
        let per_thread = variant.width * variant.runs;
        let threads = variant.block_threads();
        let per_block = if profile.team.is_some() {
            threads / variant.team_size
        } else {
            threads * per_thread
        };
        let grid = match (profile.pattern, profile.team) {
            (Pattern::For, Some(_)) => {
                Grid::of_tiles(leaves.div_ceil(per_block), threads, most_blocks)
            }
            (Pattern::For, None) if launch.ranges.len() == 1 => {
                Grid::of_range(leaves, per_thread, processors, most_blocks)
            }
            (Pattern::For, None) => Grid::of_box(launch, variant.runs, most_blocks),
            (Pattern::Reduce, Some(_)) => {
                Grid::of_reduction(leaves, per_block, most_blocks).for_league(per_block, threads)
            }
            (Pattern::Reduce, None) => Grid::of_reduction(leaves, per_block, most_blocks),
            (Pattern::Scan, _) => Grid::of_tiles(leaves.div_ceil(per_block), threads, usize::MAX),
        };
        variant.loops = grid.words.len() > 1
            && grid
                .blocks
                .iter()
                .zip(&grid.words)
                .any(|(&blocks, &tiles)| tiles > blocks as usize);
        let start = profile
            .shared_partial_bytes(grid.words[0])
            .next_multiple_of(SHARED_ALIGNMENT);
        let shared = [
            start,
            start + shared_scratch,
            start + shared_scratch + private_bytes,
        ];
        let spill_bytes = if variant.spills {
            block_scratch * grid.blocks[0] as usize
        } else {
            0
        };
        Self {
            variant,
            grid,
            shared,
            scratch_offsets,
            spill_bytes,
            read_only,
        }
    }
}
