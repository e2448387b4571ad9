//! How many indices of a `parallel_for` a thread takes along each axis, and the shape of its block.
//!
//! Here an axis goes by its *depth*, which is 0 for the one that lies innermost in memory.
//!
//! | Kernel | A thread takes | Why |
//! |---|---|---|
//! | Its neighbours load the same elements in a long loop, as in a matrix product | A tile, run together | One load then serves several sums |
//! | A wide stencil | A long run along an outer axis | It keeps the planes that it has loaded |
//! | A light one | A short run | More loads are in flight |
//! | Any other | One index | |

use super::limits::{MAX_THREADS, RESIDENT_THREADS, WARP_SIZE};
use kokkos_core::backend::Launch;
use kokkos_ir::analyse::effects_of_functions;
use kokkos_ir::program::{Coverage, Program};
use kokkos_ir::special::{Workload, can_jam};

/// A thread takes several indices only along so many axes.
const TILED_DEPTHS: usize = 3;

/// The sums of a tile may take so many bytes, which is a quarter of its thread's registers.
const MAX_TILE_BYTES: usize = 128;
/// A larger tile would take long to compile, and would not fit the cache of instructions.
const MAX_TILE_CODE: u64 = 2048;
/// The most indices of a tile along one axis.
const MAX_TILE_SIDE: u16 = 8;
/// Common loads are worth sharing if there is one for so many operations.
const COST_PER_COMMON_LOAD: u64 = 40;
/// Tiles must leave each processor so many threads.
const LEAST_TILES_PER_PROCESSOR: usize = MAX_THREADS;
/// With more operations than these for each common load, sharing gains little. The tiles must then
/// leave a processor half full.
const COST_PER_DOMINANT_LOAD: u64 = 8;
/// With room for only two blocks, the compiler uses registers to keep many loads in flight.
const RESIDENT_TILED_BLOCKS: u16 = 2;

/// A stencil whose subscripts are so far apart is wide.
const WIDE_SPREAD: u64 = 4;
const WIDE_RUNS: u16 = 8;
/// A costlier stencil gains little from loading less.
const MAX_WIDE_COST: u64 = 1024;

/// A kernel with more code takes so many registers that smaller blocks fill a processor better.
const LARGE_CODE: u64 = 512;
/// A kernel with no more code fits in the registers that a full processor leaves to each thread.
const SMALL_CODE: u64 = 160;
/// A kernel with so many operations for each load or store hardly depends on memory.
const COMPUTE_BOUND_COST: u64 = 64;

/// How a launch is divided among threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tiling {
    /// How many indices a thread takes at each depth.
    pub(crate) counts: [u16; TILED_DEPTHS],
    /// If this is not 0, a thread runs its indices together, and those at depth 0 are so far
    /// apart. It is then the width of every block.
    pub(crate) jam_step: u16,
    /// If this is not 0, the compiler must leave a processor room for so many blocks.
    pub(crate) resident_blocks: u16,
}

/// The block that suits a launch over a box, unless the user says otherwise.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) width: usize,
    pub(super) threads: usize,
}

/// What a kernel's tiling follows from, besides the size of a launch.
pub(crate) struct Tiler {
    workload: Workload,
    /// Whether its indices can run together, and would gain from that along some axis.
    jams: bool,
    /// Whether a small launch is tiled as a large one would be, and whatever can run together does.
    is_eager: bool,
    can_jam: bool,
    /// Whether even its fastest body can fail.
    keeps_checks: bool,
}

/// The axis of a box that lies at `depth`.
#[inline]
pub(super) fn axis_at(depth: usize, rank: usize, first_is_inner: bool) -> usize {
    if first_is_inner {
        depth
    } else {
        rank - 1 - depth
    }
}

impl Tiling {
    /// How many indices a thread takes in all.
    pub(super) fn len(&self) -> usize {
        self.counts
            .iter()
            .map(|&count| usize::from(count))
            .product()
    }
}

impl Tiler {
    pub(super) fn of(program: &Program) -> Self {
        let is_whole = program.assumptions.coverage != Coverage::Partial;
        let fastest_body = program.fast_body.unwrap_or(program.body);
        let mut tiler = Self {
            workload: Workload::of(program),
            jams: false,
            is_eager: false,
            can_jam: is_whole && can_jam(program),
            keeps_checks: effects_of_functions(program)[fastest_body.0].fails,
        };
        let mut axes = 0..program.syntax.indices.len();
        tiler.jams = tiler.can_jam && axes.any(|axis| tiler.shares_loads(axis));
        tiler
    }

    /// Makes every launch take the shapes that otherwise only large ones do, which tests need.
    pub(crate) fn make_eager(&mut self) {
        self.is_eager = true;
        self.jams = self.can_jam;
    }

    /// `light_runs` is how many indices a thread would take just to have more loads in flight.
    #[inline]
    pub(super) fn choose(
        &self,
        launch: &Launch<'_>,
        light_runs: usize,
        processors: usize,
    ) -> (Tiling, Block) {
        let processors = if self.is_eager { 0 } else { processors };
        if self.jams
            && let Some(tiling) = self.jammed(launch, processors)
        {
            let block = Block {
                width: tiling.jam_step.into(),
                threads: MAX_THREADS,
            };
            return (tiling, block);
        }
        let rank = launch.ranges.len();
        let mut tiling = Tiling {
            counts: [1; TILED_DEPTHS],
            jam_step: 0,
            resident_blocks: self.resident_blocks(launch, processors),
        };
        let mut block = self.block();
        if rank == 1 {
            return (tiling, block);
        }
        let run_depth = rank.min(TILED_DEPTHS) - 1;
        tiling.counts[run_depth] = light_runs as u16;
        if self.is_wide_along(axis_at(run_depth, rank, launch.first_is_inner))
            && launch.count() >= processors * RESIDENT_THREADS * usize::from(WIDE_RUNS)
        {
            tiling.counts[run_depth] = WIDE_RUNS;
            // The rows of a tall block share their neighbours in the cache.
            if rank > 2 {
                block.width = WARP_SIZE;
            }
        }
        (tiling, block)
    }

    fn shares_loads(&self, axis: usize) -> bool {
        let common_loads = self.workload.sharing[axis].common_loads;
        common_loads.saturating_mul(COST_PER_COMMON_LOAD) >= self.workload.cost.max(1)
    }

    /// The threads that a processor must keep, if each takes several indices along `axis`.
    fn least_tiles(&self, axis: usize) -> usize {
        let common_loads = self.workload.sharing[axis].common_loads;
        if common_loads.saturating_mul(COST_PER_DOMINANT_LOAD) >= self.workload.cost {
            LEAST_TILES_PER_PROCESSOR
        } else {
            RESIDENT_THREADS / 2
        }
    }

    /// Roughly the operations of one index.
    pub(super) fn cost(&self) -> u64 {
        self.workload.cost
    }

    fn is_wide_along(&self, axis: usize) -> bool {
        self.workload.sharing[axis].spread >= WIDE_SPREAD && self.workload.cost <= MAX_WIDE_COST
    }

    fn block(&self) -> Block {
        let workload = &self.workload;
        let is_compute_bound = workload.cost >= COMPUTE_BOUND_COST * (workload.loads + 1);
        let (width, threads) = if workload.has_conditional_loop && is_compute_bound {
            // A warp waits for its slowest index, and those of a square are more alike than those
            // of a row.
            (8, 128)
        } else if workload.code >= LARGE_CODE {
            (WARP_SIZE, 64)
        } else {
            (128, MAX_THREADS)
        };
        Block { width, threads }
    }

    /// Threads with long loops should all start at once if they can. The compiler would otherwise
    /// take a few more registers, and the last of them would wait for a second round. A loop
    /// that keeps checks gathers, and gains more from those registers, in which it loads ahead.
    #[inline]
    fn resident_blocks(&self, launch: &Launch<'_>, processors: usize) -> u16 {
        if !self.workload.has_long_loop || self.keeps_checks || self.workload.code > SMALL_CODE {
            return 0;
        }
        let room = processors * RESIDENT_THREADS;
        if (room / 4 * 3..=room).contains(&launch.count()) {
            (RESIDENT_THREADS / MAX_THREADS) as u16
        } else {
            0
        }
    }

    /// The largest tile that fits, grown by doubling each side in turn from the outside inwards.
    fn jammed(&self, launch: &Launch<'_>, processors: usize) -> Option<Tiling> {
        let rank = launch.ranges.len();
        let step = match rank {
            _ if self.is_eager => 2,
            1 => 4 * WARP_SIZE,
            _ => WARP_SIZE,
        };
        let mut tiling = Tiling {
            counts: [1; TILED_DEPTHS],
            jam_step: step as u16,
            resident_blocks: RESIDENT_TILED_BLOCKS,
        };
        for _ in 0..MAX_TILE_SIDE.ilog2() {
            for depth in (0..rank.min(TILED_DEPTHS)).rev() {
                let axis = axis_at(depth, rank, launch.first_is_inner);
                let mut larger = tiling;
                larger.counts[depth] *= 2;
                let side = usize::from(larger.counts[depth]) * if depth == 0 { step } else { 1 };
                let slots = larger.len();
                let fits = side <= launch.ranges[axis].len()
                    && slots * self.workload.carried_bytes.max(4) <= MAX_TILE_BYTES
                    && slots as u64 * self.workload.code <= MAX_TILE_CODE
                    && launch.count() / slots >= processors * self.least_tiles(axis);
                if fits && (self.is_eager || self.shares_loads(axis)) {
                    tiling = larger;
                }
            }
        }
        (tiling.len() > 1).then_some(tiling)
    }
}
