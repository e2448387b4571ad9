//! Blocks and threads.

use kokkos_core::backend::Launch;
use smallvec::{SmallVec, smallvec};

pub(super) const MAX_THREADS: usize = 256;
const MAX_BLOCKS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
const MAX_REDUCE_BLOCKS: usize = 1 << 16;
/// As in `reduce.cu`: how many blocks' results one block joins.
const GROUP: usize = 1024;
/// The counters that the largest reduction needs.
pub(crate) const ARRIVAL_COUNTERS: usize = MAX_REDUCE_BLOCKS / GROUP + 1;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 2],
    /// What its `Pattern` starts with: the count of tiles, or for a reduction, those of each block.
    pub(crate) words: SmallVec<[usize; 4]>,
}

impl Grid {
    /// Blocks that take turns at `tiles`.
    pub(crate) fn of_tiles(tiles: usize, threads: usize, most_blocks: usize) -> Self {
        Self {
            blocks: [tiles.min(most_blocks).min(MAX_BLOCKS[0]) as u32, 1, 1],
            threads: [threads as u32, 1],
            words: smallvec![tiles],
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

    pub(super) fn of_reduction(len: usize, tile: usize, most_blocks: usize) -> Self {
        let all_tiles = len.div_ceil(tile);
        let tiles = all_tiles
            .div_ceil(most_blocks.min(MAX_REDUCE_BLOCKS))
            .checked_next_power_of_two()
            .unwrap_or(all_tiles);
        Self {
            words: smallvec![tiles],
            ..Self::of_tiles(all_tiles.div_ceil(tiles), MAX_THREADS, usize::MAX)
        }
    }

    /// A reduction's grid for a league, which counts positions, not tiles.
    pub(super) fn for_league(self, tile: usize, threads: usize) -> Self {
        Self {
            words: smallvec![self.words[0].saturating_mul(tile)],
            threads: [threads as u32, 1],
            ..self
        }
    }

    pub(super) fn of_box(launch: &Launch<'_>, runs: usize, most_blocks: usize) -> Self {
        let rank = launch.ranges.len();
        let axis = |level: usize| {
            if launch.first_is_inner {
                level
            } else {
                rank - 1 - level
            }
        };
        let lens = SmallVec::<[usize; 6]>::from_iter(
            (0..rank).map(|level| launch.ranges[axis(level)].len()),
        );
        Self::of_levels(
            &lens,
            launch.ranges[axis(0)].start,
            [0, 1].map(|level| launch.hints.tile[axis(level)]),
            runs,
            most_blocks,
        )
    }

    /// `lens` go from the inner axis outwards, which starts at `start`. See `for_grid.cu`.
    fn of_levels(
        lens: &[usize],
        start: usize,
        hints: [usize; 2],
        runs: usize,
        most_blocks: usize,
    ) -> Self {
        let rows = if lens.len() == 2 {
            lens[1].div_ceil(runs)
        } else {
            lens[1]
        };
        let fit = |hint: usize, default: usize, len: usize, most: usize| {
            if hint == 0 { default } else { hint }
                .min(len)
                .min(most)
                .next_power_of_two()
        };
        let width = fit(
            hints[0],
            if rows == 1 { MAX_THREADS } else { 128 },
            lens[0],
            MAX_THREADS,
        );
        let height = fit(hints[1], MAX_THREADS, rows, MAX_THREADS / width);
        let skew = if lens[0] > 2 * width && lens[0] < usize::MAX / 2 {
            start % width.min(32)
        } else {
            0
        };
        let planes = lens.get(2).map_or(1, |len| {
            len.div_ceil(runs) * lens[3..].iter().product::<usize>()
        });
        let (tiles, mut left) = (
            [
                (skew + lens[0]).div_ceil(width),
                rows.div_ceil(height),
                planes,
            ],
            most_blocks,
        );
        let blocks = [0, 1, 2].map(|axis| {
            let blocks = tiles[axis].min(MAX_BLOCKS[axis]).min(left);
            left /= blocks;
            blocks as u32
        });
        Self {
            blocks,
            threads: [width as u32, height as u32],
            words: smallvec![tiles[0], tiles[1], tiles[2], skew],
        }
    }
}

/// How many partial results a reduction over `blocks` blocks stores.
pub(crate) fn partials(blocks: u32) -> usize {
    let levels = std::iter::successors(Some(blocks as usize), |count| Some(count.div_ceil(GROUP)));
    levels
        .take_while(|&count| count > 1)
        .map(|count| count.next_multiple_of(GROUP))
        .sum()
}

/// How many trees a scan over `blocks` blocks publishes. See `scan.cu`.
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
            let (grid, wanted) = (
                Grid::of_range(len, per_thread, 132, usize::MAX),
                len as u128,
            );
            let tile = grid.threads[0] as u128 * per_thread as u128;
            assert!(
                (wanted..wanted + tile).contains(&(tile * grid.words[0] as u128)),
                "{len} {grid:?}"
            );
            assert!((1..=i32::MAX as u32).contains(&grid.blocks[0]) && grid.threads[0] <= 256);

            let grid = Grid::of_reduction(len, 256 * per_thread, usize::MAX);
            let block = 256 * per_thread as u128 * grid.words[0] as u128;
            assert!(
                (wanted..wanted + block).contains(&(block * grid.blocks[0] as u128)),
                "{len} {grid:?}"
            );
            assert!(block.is_power_of_two() && grid.blocks[0] as usize <= MAX_REDUCE_BLOCKS);
        }
    }

    #[test]
    fn a_box_of_any_shape_stays_within_the_limits_of_a_grid() {
        for (lens, hints) in [
            ([2, 1 << 40, 1], [0, 0]),
            ([1 << 50, 2, 3], [usize::MAX, 7]),
            ([1, 1, 1 << 60], [3, 999]),
        ] {
            let Grid {
                blocks,
                threads: [width, height],
                words,
            } = Grid::of_levels(&lens, 5, hints, 4, usize::MAX);
            assert!(
                width * height <= 256
                    && (0..3).all(|axis| (1..=MAX_BLOCKS[axis]).contains(&(blocks[axis] as usize)))
            );
            assert!(
                words[0] * width as usize >= lens[0] + words[3]
                    && words[1] * height as usize >= lens[1]
                    && words[2] * 4 >= lens[2]
            );
        }
    }

    #[test]
    fn each_level_of_partials_is_whole_groups() {
        assert_eq!(
            [1, 2, 1024, 1025, 1 << 16].map(partials),
            [0, 1024, 1024, 3072, 65 << 10]
        );
    }
}
