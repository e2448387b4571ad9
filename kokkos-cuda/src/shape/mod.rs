//! Every decision about how a kernel runs on a GPU, as pure functions.
//!
//! A [`Profile`] is what follows from the kernel alone. A [`Shape`] adds what follows from one
//! launch: its [`Grid`], its shared memory, and the [`Variant`] of the kernel that suits it. The
//! printer is given a profile and a variant, and decides nothing itself.

mod direction;
mod exchange;
mod fusion;
mod grid;
mod limits;
mod profile;
mod sweep;
mod teams;
mod tiling;
mod variant;

pub(crate) use direction::Direction;
pub(crate) use exchange::is_stored_by_warp;
pub(crate) use fusion::{Fusible, Fusion, MAX_ONE_BLOCK_THREADS, MAX_PARTS};
pub(crate) use grid::{ARRIVAL_COUNTERS, Grid, PUBLISHED_WORDS, partials, published_trees};
pub(crate) use limits::{Capacity, widest_access};
pub(crate) use profile::{LaunchKind, Profile};
pub(crate) use variant::{CaptureSet, Variant};

use kokkos_core::backend::{Launch, ViewInfo};
use kokkos_core::kernel::AnyBody;
use kokkos_ir::syntax::{Usage, Write};
use limits::{SHARED_ALIGNMENT, SHARED_BYTES};
use smallvec::{SmallVec, smallvec};

/// With private copies, each block should have much work to do before it merges them.
const PRIVATE_BLOCKS_PER_PROCESSOR: usize = 8;
/// More blocks than those share the work out more evenly, but each must have so many operations for
/// each byte that it merges.
const COST_PER_PRIVATE_BYTE: u64 = 128;

/// Everything about one launch that is arithmetic.
pub(crate) struct Shape {
    pub(crate) variant: Variant,
    pub(crate) grid: Grid,
    pub(crate) shared: SharedMemory,
    /// Where each scratch array starts in a team's part, and where the last ends.
    pub(crate) scratch_offsets: SmallVec<[usize; 4]>,
    /// The global memory that scratch takes.
    pub(crate) spill_bytes: usize,
    /// The addresses of the variant's read-only views.
    pub(crate) read_only: SmallVec<[usize; 8]>,
}

/// A block's shared memory has a reduction's partial results, then scratch, then private copies.
pub(crate) struct SharedMemory {
    pub(crate) scratch_start: usize,
    pub(crate) private_start: usize,
    pub(crate) bytes: usize,
}

/// What a launch's views allow. It is gathered one view at a time.
struct Survey<'a> {
    profile: &'a Profile,
    variant: &'a mut Variant,
    first_index: usize,
    /// The shared memory that private copies may take, and what they do take.
    room: usize,
    private_bytes: usize,
    /// How much more the copies of a `ScatterSum` may take.
    extra_room: usize,
    has_scatter_sum: bool,
    is_aligned: bool,
    read_only: SmallVec<[usize; 8]>,
}

impl Shape {
    /// # Safety
    /// The body's views are borrowed.
    #[inline]
    pub(crate) unsafe fn of(
        profile: &Profile,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        capacity: Capacity,
    ) -> Self {
        let processors = capacity.processors;
        let mut variant = Variant {
            first_is_inner: launch.first_is_inner,
            ..Variant::plain()
        };
        let scratch_offsets = scratch_offsets(launch.scratch);
        let team_scratch = scratch_offsets[launch.scratch.len()];

        // The number of tiles is not known yet, so this allows for the most that there can be.
        let room = SHARED_BYTES.saturating_sub(profile.shared_partial_bytes(usize::MAX));
        let mut block_scratch = 0;
        if let Some(team) = profile.team {
            let mut most_elements = 0;
            let mut measure = |view: ViewInfo<'_>| {
                most_elements = most_elements.max(view.extents.iter().product());
            };
            // SAFETY: the caller's promise.
            unsafe { body.visit_views(&mut measure) };
            variant.team_size = teams::team_size(
                launch.hints,
                team.nests,
                teams::League::of(launch, most_elements),
                team_scratch,
                room,
            );
            variant.vector_length =
                teams::vector_length(launch.hints, team.nests, variant.team_size);
            block_scratch = team_scratch * (variant.block_threads() / variant.team_size);
            variant.spills = block_scratch > room;
        }
        let shared_scratch = if variant.spills { 0 } else { block_scratch };

        let mut survey = Survey {
            profile,
            variant: &mut variant,
            first_index: launch.ranges[0].start,
            room: room - shared_scratch,
            private_bytes: 0,
            extra_room: capacity.large_shared_bytes() - SHARED_BYTES,
            has_scatter_sum: false,
            is_aligned: true,
            read_only: SmallVec::new(),
        };
        let usages = body.syntax().captures;
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| survey.add(&view, usages)) };
        let Survey {
            private_bytes,
            has_scatter_sum,
            is_aligned,
            read_only,
            ..
        } = survey;
        variant.width = profile.width(is_aligned, launch.leaves.len);
        variant.runs = profile.runs(variant.width, is_aligned, launch.leaves.len);
        if profile.scatters(variant) {
            variant.width = 1;
            variant.runs = profile.scattering_runs(launch.leaves.len);
        }
        if has_scatter_sum {
            variant.runs = profile.runs_with_scatter_sum(variant.runs, launch.leaves.len);
        }
        variant.is_aligned = is_aligned || variant.width == 1;
        if profile.sweeps_box() {
            variant.lane_axis = sweep::lane_axis(launch);
            let most_runs = profile.most_runs_in_sweep(launch.count());
            variant.runs = sweep::runs(launch, variant.lane_axis, most_runs);
        }

        let mut most_blocks = most_merging_blocks(profile, launch, private_bytes, capacity);
        if variant.spills {
            most_blocks = most_blocks.min(teams::spilling_blocks(block_scratch, processors));
        }
        let grid = match profile.tile(launch, &mut variant, processors) {
            Some(block) => Grid::of_box(launch, variant.tiling, block, most_blocks),
            None => choose_grid(profile, launch, variant, processors, most_blocks),
        };

        variant.loops = profile.kind == LaunchKind::For && grid.has_fewer_blocks_than_tiles();
        variant.has_parts = profile.sweeps_box() && grid.blocks[1] > 1;
        variant.has_few_blocks = profile.kind == LaunchKind::Reduce
            && profile.team.is_none()
            && profile.partial_size <= grid::MAX_PUBLISHED_BYTES
            && grid.blocks[0] as usize * grid.blocks[1] as usize <= variant.block_threads();

        let partial_bytes = profile.shared_partial_bytes(grid.tiles[0]);
        let scratch_start = partial_bytes.next_multiple_of(SHARED_ALIGNMENT);
        let private_start = scratch_start + shared_scratch;
        let shared = SharedMemory {
            scratch_start,
            private_start,
            bytes: private_start + private_bytes,
        };
        variant.has_large_shared = shared.bytes > SHARED_BYTES;
        let exchange_bytes = profile.exchange_bytes();
        if shared.bytes + exchange_bytes * variant.block_threads() <= SHARED_BYTES {
            variant.exchange_bytes = exchange_bytes;
        }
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

impl Survey<'_> {
    fn add(&mut self, view: &ViewInfo<'_>, usages: &[Usage]) {
        // A view inside a struct is passed as it is.
        let Some(capture) = view.capture else { return };
        let offset = self.first_index.wrapping_mul(view.element_size);
        self.is_aligned &= self
            .profile
            .is_aligned(capture, view.data.addr().wrapping_add(offset));
        if !CaptureSet::can_hold(capture) {
            return;
        }
        if view.strides.first() == Some(&1) {
            self.variant.unit_first_stride.insert(capture);
        }
        if view.strides.last() == Some(&1) {
            self.variant.unit_last_stride.insert(capture);
        }
        let widest = widest_access(view.element_size);
        if widest > view.align && view.data.addr().is_multiple_of(widest) {
            self.variant.wide_elements.insert(capture);
        }
        self.has_scatter_sum |= view.takes_only_additions;
        // A scan may write what its kernel has read, and has no step in which to merge copies.
        if self.profile.kind == LaunchKind::Scan {
            return;
        }
        match usages[capture].write {
            // A staged view is loaded ahead of any store anyway.
            Write::Never if !self.profile.only_stages(capture) => {
                self.variant.read_only.insert(capture);
                self.read_only.push(view.data.expose_provenance());
            }
            write if write == Write::Adds || view.takes_only_additions => {
                let bytes = (view.reach() * view.element_size).next_multiple_of(SHARED_ALIGNMENT);
                // Its sums are several times as large as floats, and would collide in global memory
                // at sizes where floats still get copies.
                let extra_room = if view.takes_only_additions {
                    self.extra_room
                } else {
                    0
                };
                if bytes > 0 && self.private_bytes + bytes <= self.room + extra_room {
                    self.variant.privates.insert(capture);
                    self.private_bytes += bytes;
                }
            }
            _ => {}
        }
    }
}

/// Where each of the arrays of these sizes starts, and where the last ends.
#[inline]
fn scratch_offsets(sizes: &[usize]) -> SmallVec<[usize; 4]> {
    let mut offsets = smallvec![0];
    let mut end = 0;
    for bytes in sizes {
        end += bytes.next_multiple_of(SHARED_ALIGNMENT);
        offsets.push(end);
    }
    offsets
}

/// The most blocks that a launch should have, if each has private copies of so many bytes.
#[inline]
fn most_merging_blocks(
    profile: &Profile,
    launch: &Launch<'_>,
    private_bytes: usize,
    capacity: Capacity,
) -> usize {
    if private_bytes == 0 {
        return usize::MAX;
    }
    if private_bytes > SHARED_BYTES {
        // These are all the blocks that fit at once.
        return (capacity.large_shared_bytes() / private_bytes) * capacity.processors;
    }
    let least = PRIVATE_BLOCKS_PER_PROCESSOR * capacity.processors;
    if profile.is_moderate {
        return least;
    }
    let work = profile.tiler.cost().saturating_mul(launch.count() as u64);
    let affordable = work / (COST_PER_PRIVATE_BYTE * private_bytes as u64);
    (affordable as usize).clamp(least, 8 * least)
}

#[inline]
fn choose_grid(
    profile: &Profile,
    launch: &Launch<'_>,
    variant: Variant,
    processors: usize,
    most_blocks: usize,
) -> Grid {
    let len = launch.leaves.len;
    let threads = variant.block_threads();
    let per_thread = variant.width * variant.runs;
    let has_teams = profile.team.is_some();
    // The indices that a block takes at once.
    let tile = if has_teams {
        threads / variant.team_size
    } else {
        threads * per_thread
    };
    match profile.kind {
        LaunchKind::For if has_teams => Grid::of_tiles(len.div_ceil(tile), threads, most_blocks),
        LaunchKind::For => Grid::of_range(len, per_thread, processors, most_blocks),
        LaunchKind::Reduce if has_teams => {
            Grid::of_reduction(len, tile, most_blocks).for_league(tile, threads)
        }
        LaunchKind::Reduce if profile.sweeps_box() => sweep::grid(launch, variant, most_blocks),
        LaunchKind::Reduce => {
            Grid::of_reduction(len, tile, most_blocks.min(profile.most_reducing_blocks()))
        }
        LaunchKind::Scan => Grid::of_tiles(len.div_ceil(tile), threads, usize::MAX),
    }
}
