//! How many threads a team has.

use super::limits::{MAX_THREADS, WARP_SIZE};
use kokkos_core::backend::Hints;

/// So many teams fill a GPU even if each is small.
const LARGE_LEAGUE: usize = 4096;
/// Eight doubles are two whole sectors, and nested loops are often short.
const DEFAULT_VECTOR_LENGTH: usize = 8;
/// The global memory that the scratch of all running teams may take, unless one team needs more.
const SPILL_BYTES: usize = 1 << 30;

/// The size of each of `league` teams that have `scratch` bytes each, of a block's `room`.
pub(super) fn team_size(
    hints: &Hints,
    nests: bool,
    league: usize,
    scratch: usize,
    room: usize,
) -> usize {
    let default = if league < LARGE_LEAGUE {
        MAX_THREADS
    } else if nests || scratch > 0 {
        128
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
        let size = team_size(&hints, true, 10, scratch, 40_000);
        (size, vector_length(&hints, true, size))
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
