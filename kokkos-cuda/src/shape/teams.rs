//! How many threads a team has.

use super::limits::{MAX_THREADS, WARP_SIZE};
use kokkos_core::backend::{Hints, Launch};

/// So many teams fill a GPU even if each is small.
const LARGE_LEAGUE: usize = 4096;
/// So many teams fill it even if each has [`SMALL_TEAM`] threads, whatever their loops turn out to be.
const HUGE_LEAGUE: usize = 1 << 16;
const SMALL_TEAM: usize = 8;
/// A loop of so many indices gives each thread of a whole block several passes.
const LONG_LOOP: usize = 4096;
/// A loop of so many indices is at most one pass of a warp.
const SHORT_LOOP: usize = 128;
/// Eight doubles are two whole sectors, and nested loops are often short.
const DEFAULT_VECTOR_LENGTH: usize = 8;
/// The global memory that the scratch of all running teams may take, unless one team needs more.
const SPILL_BYTES: usize = 1 << 30;

/// What is known of a league's work before it runs.
#[derive(Clone, Copy)]
pub(super) struct League {
    teams: usize,
    /// Each team's share of the largest view, which is a guess at the length of its loops.
    elements_per_team: usize,
}

impl League {
    /// That of `launch`, whose largest view has `most_elements`.
    pub(super) fn of(launch: &Launch<'_>, most_elements: usize) -> Self {
        let teams = launch.count();
        Self {
            teams,
            elements_per_team: most_elements / teams,
        }
    }
}

/// The size of each team of a `league`, where each has `scratch` bytes each, of a block's `room`.
pub(super) fn team_size(
    hints: &Hints,
    nests: bool,
    league: League,
    scratch: usize,
    room: usize,
) -> usize {
    let default = if league.teams < LARGE_LEAGUE {
        MAX_THREADS
    } else if nests || scratch > 0 {
        128
    } else if league.elements_per_team >= LONG_LOOP {
        MAX_THREADS
    } else if league.elements_per_team <= SHORT_LOOP && league.teams >= HUGE_LEAGUE {
        SMALL_TEAM
    } else {
        WARP_SIZE
    };
    let mut size = super::grid::hinted(hints.team_size, default, MAX_THREADS);
    // With larger teams a block has fewer of them, and so less scratch.
    while size < MAX_THREADS && scratch * (MAX_THREADS / size) > room {
        size *= 2;
    }
    size
}

/// How many threads share one index of a team's outer loop.
pub(super) fn vector_length(hints: &Hints, nests: bool, team_size: usize) -> usize {
    if !nests {
        return 1;
    }
    super::grid::hinted(
        hints.vector_length,
        DEFAULT_VECTOR_LENGTH,
        team_size.min(WARP_SIZE),
    )
}

/// How many blocks may run when each has this much scratch in global memory.
pub(super) fn spilling_blocks(block_scratch: usize, processors: usize) -> usize {
    (SPILL_BYTES / block_scratch).clamp(1, 4 * processors)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(size_hint: usize, vector_hint: usize, scratch: usize) -> (usize, usize) {
        let hints = Hints {
            team_size: size_hint,
            vector_length: vector_hint,
            ..Hints::default()
        };
        let league = League {
            teams: 10,
            elements_per_team: 100,
        };
        let size = team_size(&hints, true, league, scratch, 40_000);
        (size, vector_length(&hints, true, size))
    }

    #[test]
    fn the_default_size_follows_the_work_of_a_team() {
        let default_size = |teams, elements_per_team| {
            let league = League {
                teams,
                elements_per_team,
            };
            team_size(&Hints::default(), false, league, 0, 40_000)
        };
        assert_eq!(default_size(100, 10), 256);
        assert_eq!(default_size(10_000, 10), 32);
        assert_eq!(default_size(10_000, 10_000), 256);
        assert_eq!(default_size(1_000_000, 10), 8);
        assert_eq!(default_size(1_000_000, 500), 32);
    }

    #[test]
    fn any_hint_gives_a_size_that_fits() {
        assert_eq!(sizes(0, 0, 0), (256, 8));
        assert_eq!(sizes(3, 99, 0), (4, 4));
        assert_eq!(sizes(usize::MAX, usize::MAX, 0), (256, 32));
        assert_eq!(sizes(1, 1, 10_000), (64, 1));
        assert_eq!(sizes(1, 1, 1 << 28), (256, 1));
    }
}
