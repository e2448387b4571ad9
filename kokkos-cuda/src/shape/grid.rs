//! Blocks and threads.

use super::limits::{MAX_BLOCKS, MAX_THREADS, WARP_SIZE};
use super::tiling::{Block, Tiling, axis_at};
use kokkos_core::backend::{Launch, MAX_AXES};

const MAX_REDUCE_BLOCKS: usize = 1 << 16;
/// As in `reduce.cu`: how many blocks' results one block joins.
const GROUP: usize = 1024;
/// The counters that the largest reduction needs: one for each strip of a box that is split into
/// parts, and one for each group.
pub(crate) const ARRIVAL_COUNTERS: usize =
    super::sweep::MAX_BLOCKS / 2 + MAX_REDUCE_BLOCKS / GROUP + 1;

/// The blocks of a reduction may publish partial results of up to this size, if each has a thread of
/// the last. A word holds four bytes of one.
pub(super) const MAX_PUBLISHED_BYTES: usize = 32;
pub(crate) const PUBLISHED_WORDS: usize = MAX_THREADS * MAX_PUBLISHED_BYTES / 4;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 2],
    /// How many tiles the blocks take turns at, on each axis. In a reduction, the first is how many
    /// consecutive tiles each block has.
    pub(crate) tiles: [usize; 3],
    /// How far before a box its first tile starts.
    pub(crate) skew: usize,
}

/// A size from the user's `hint`, where 0 is none: a power of two, if `most` is one at most that.
pub(super) fn hinted(hint: usize, default: usize, most: usize) -> usize {
    let wanted = if hint == 0 { default } else { hint };
    wanted.min(most).next_power_of_two()
}

impl Grid {
    /// Blocks that take turns at `tiles`.
    pub(crate) fn of_tiles(tiles: usize, threads: usize, most_blocks: usize) -> Self {
        let blocks = tiles.min(most_blocks).min(MAX_BLOCKS[0]);
        Self {
            blocks: [blocks as u32, 1, 1],
            threads: [threads as u32, 1],
            tiles: [tiles, 1, 1],
            skew: 0,
        }
    }

    /// Few indices get small blocks, which spread over more processors.
    pub(super) fn of_range(
        len: usize,
        per_thread: usize,
        processors: usize,
        most_blocks: usize,
    ) -> Self {
        let busy_threads = len.div_ceil(per_thread);
        let threads = (busy_threads / processors)
            .clamp(64, MAX_THREADS)
            .next_power_of_two();
        Self::of_tiles(busy_threads.div_ceil(threads), threads, most_blocks)
    }

    /// Each block takes a power of two of tiles, so that its result is a subtree of the reduction.
    pub(super) fn of_reduction(len: usize, tile: usize, most_blocks: usize) -> Self {
        let all_tiles = len.div_ceil(tile);
        let least_per_block = all_tiles.div_ceil(most_blocks.min(MAX_REDUCE_BLOCKS));
        let per_block = least_per_block
            .checked_next_power_of_two()
            .unwrap_or(all_tiles);
        let mut grid = Self::of_tiles(all_tiles.div_ceil(per_block), MAX_THREADS, usize::MAX);
        grid.tiles[0] = per_block;
        grid
    }

    /// A reduction's grid for a league, which counts positions, not tiles.
    pub(super) fn for_league(mut self, tile: usize, threads: usize) -> Self {
        self.tiles[0] = self.tiles[0].saturating_mul(tile);
        self.threads = [threads as u32, 1];
        self
    }

    pub(super) fn of_box(
        launch: &Launch<'_>,
        tiling: Tiling,
        block: Block,
        most_blocks: usize,
    ) -> Self {
        let rank = launch.ranges.len();
        let axis = |depth: usize| axis_at(depth, rank, launch.first_is_inner);
        // A range is a box of one row.
        let mut lens = [1; MAX_AXES];
        let mut hints = [0; 2];
        for (depth, len) in lens.iter_mut().enumerate().take(rank) {
            *len = launch.ranges[axis(depth)].len();
        }
        for (depth, hint) in hints.iter_mut().enumerate().take(rank) {
            *hint = launch.hints.tile[axis(depth)];
        }
        let start = launch.ranges[axis(0)].start;
        Self::of_depths(&lens, start, hints, tiling, block, most_blocks)
    }

    /// `lens` go from the inner axis outwards, which starts at `start`. There are at least three,
    /// and a block spans the first two. See `for_grid.cu`.
    fn of_depths(
        lens: &[usize],
        start: usize,
        hints: [usize; 2],
        tiling: Tiling,
        block: Block,
        most_blocks: usize,
    ) -> Self {
        let counts = tiling.counts.map(usize::from);
        let rows = lens[1].div_ceil(counts[1]);
        let planes = lens[2].div_ceil(counts[2]) * lens[3..].iter().product::<usize>();
        let is_jammed = tiling.jam_step > 0;
        let width = if is_jammed {
            tiling.jam_step.into()
        } else {
            let default = if rows == 1 { MAX_THREADS } else { block.width };
            hinted(hints[0], default, lens[0].min(MAX_THREADS))
        };
        let default_height = block.threads.div_ceil(width);
        let height = hinted(hints[1], default_height, rows.min(MAX_THREADS / width));

        // A stencil's box starts at 1. Idle threads before that keep each warp on whole lines of the
        // cache, which pays if a row has several tiles.
        let is_long = lens[0] > 2 * width && lens[0] < usize::MAX / 2;
        let skew = if is_long && counts[0] == 1 {
            start % width.min(WARP_SIZE)
        } else {
            0
        };

        let tiles = [
            (skew + lens[0]).div_ceil(width * counts[0]),
            rows.div_ceil(height),
            planes,
        ];
        let mut blocks = [1; 3];
        let mut blocks_left = most_blocks;
        for axis in 0..3 {
            let count = tiles[axis].min(MAX_BLOCKS[axis]).min(blocks_left);
            blocks_left /= count;
            blocks[axis] = count as u32;
        }
        Self {
            blocks,
            threads: [width as u32, height as u32],
            tiles,
            skew,
        }
    }

    pub(super) fn has_fewer_blocks_than_tiles(&self) -> bool {
        (0..3).any(|axis| self.tiles[axis] > self.blocks[axis] as usize)
    }
}

/// How many partial results a reduction over `blocks` stores. Each level of its tree is padded to
/// whole groups, and the last needs no room. Each part of a strip also has one for each lane.
pub(crate) fn partials([columns, parts, _]: [u32; 3]) -> usize {
    let mut count = columns as usize * parts as usize;
    let mut total = if parts > 1 { count * WARP_SIZE } else { 0 };
    while count > 1 {
        total += count.next_multiple_of(GROUP);
        count = count.div_ceil(GROUP);
    }
    total
}

/// How many trees a scan over `blocks` blocks publishes. Each level has one for every 32 of the level
/// below. See `scan.cu`.
pub(crate) fn published_trees(blocks: u32) -> usize {
    (0..8)
        .map(|level| (blocks as usize >> (5 * level)) + 1)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_cover_every_length_without_an_idle_block() {
        let lens = [
            1,
            63,
            257,
            4096,
            4097,
            (1 << 28) + 1,
            (1 << 32) + 5,
            1 << 45,
            usize::MAX,
        ];
        for (len, per_thread) in lens
            .into_iter()
            .flat_map(|len| [1, 16, 8].map(|per_thread| (len, per_thread)))
        {
            let grid = Grid::of_range(len, per_thread, 132, usize::MAX);
            let wanted = len as u128;
            let tile = grid.threads[0] as u128 * per_thread as u128;
            assert!(
                (wanted..wanted + tile).contains(&(tile * grid.tiles[0] as u128)),
                "{len} {grid:?}"
            );
            assert!((1..=i32::MAX as u32).contains(&grid.blocks[0]) && grid.threads[0] <= 256);

            let grid = Grid::of_reduction(len, 256 * per_thread, usize::MAX);
            let block = 256 * per_thread as u128 * grid.tiles[0] as u128;
            assert!(
                (wanted..wanted + block).contains(&(block * grid.blocks[0] as u128)),
                "{len} {grid:?}"
            );
            assert!(block.is_power_of_two() && grid.blocks[0] as usize <= MAX_REDUCE_BLOCKS);
        }
    }

    #[test]
    fn a_box_of_any_shape_stays_within_the_limits_of_a_grid() {
        let tiling = Tiling {
            counts: [1, 1, 4],
            ..Tiling::default()
        };
        let block = Block {
            width: 128,
            threads: 256,
        };
        for (lens, hints) in [
            ([2, 1 << 40, 1], [0, 0]),
            ([1 << 50, 2, 3], [usize::MAX, 7]),
            ([1, 1, 1 << 60], [3, 999]),
        ] {
            let Grid {
                blocks,
                threads: [width, height],
                tiles,
                skew,
            } = Grid::of_depths(&lens, 5, hints, tiling, block, usize::MAX);
            assert!(
                width * height <= 256
                    && (0..3).all(|axis| (1..=MAX_BLOCKS[axis]).contains(&(blocks[axis] as usize)))
            );
            assert!(
                tiles[0] * width as usize >= lens[0] + skew
                    && tiles[1] * height as usize >= lens[1]
                    && tiles[2] * 4 >= lens[2]
            );
        }
    }

    #[test]
    fn each_level_of_partials_is_whole_groups() {
        assert_eq!(
            [1, 2, 1024, 1025, 1 << 16].map(|blocks| partials([blocks, 1, 1])),
            [0, 1024, 1024, 3072, 65 << 10]
        );
    }
}
