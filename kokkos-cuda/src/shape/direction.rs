//! Which way a launch goes through its tiles.
//!
//! A large launch leaves the end of its views in the GPU's cache, and the next one mostly uses some
//! of those views too. So that one starts at their end, and the one after it at their start again.

use super::{Grid, Profile};

/// A launch with fewer threads displaces little from the cache, and so does not count.
const LEAST_THREADS: u64 = 1 << 18;

/// The way that the latest large launch of a stream went.
#[derive(Default)]
pub(crate) struct Direction {
    was_backwards: bool,
}

impl Direction {
    /// Whether the next launch goes backwards.
    #[inline]
    pub(crate) fn turn(&mut self, profile: &Profile, grid: &Grid) -> bool {
        self.turn_for(profile.is_reversible, grid)
    }

    #[inline]
    fn turn_for(&mut self, is_reversible: bool, grid: &Grid) -> bool {
        let extents = grid.blocks.iter().chain(&grid.threads);
        let threads = extents.fold(1u64, |all, &extent| all.saturating_mul(extent.into()));
        if threads < LEAST_THREADS {
            return false;
        }
        self.was_backwards = is_reversible && !self.was_backwards;
        self.was_backwards
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_large_launch_starts_where_the_last_one_ended() {
        let large = Grid::of_tiles(10_000, 256, usize::MAX);
        let small = Grid::of_tiles(10, 256, usize::MAX);
        let launches = [
            (true, &large, true),
            (true, &small, false),
            (true, &large, false),
            (false, &large, false),
            (true, &large, true),
            (false, &large, false),
        ];
        let mut direction = Direction::default();
        for (is_reversible, grid, goes_backwards) in launches {
            assert_eq!(direction.turn_for(is_reversible, grid), goes_backwards);
        }
    }
}
