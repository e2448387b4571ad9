//! How many threads a team has.

use super::grid::MAX_THREADS;
use kokkos_core::backend::Hints;

/// So many teams fill a GPU even if each is small.
const LARGE_LEAGUE: usize = 4096;
/// Eight doubles are two whole sectors, and nested loops are often short.
const DEFAULT_VECTOR_LENGTH: usize = 8;
/// The global memory that the scratch of all running teams may take, unless one team needs more.
const SPILL_BYTES: usize = 1 << 30;

/// The team's size and vector length. A team grows until `MAX_THREADS` threads' scratch fits in `room`.
pub(super) fn sizes(
    hints: &Hints,
    nests: bool,
    league: usize,
    scratch: usize,
    room: usize,
) -> (usize, usize) {
    let default = match league {
        ..LARGE_LEAGUE => MAX_THREADS,
        _ if nests || scratch > 0 => 128,
        _ => 32,
    };
    let or = |hint: usize, default: usize, most: usize| {
        if hint == 0 { default } else { hint }
            .min(most)
            .next_power_of_two()
    };
    let mut size = or(hints.team_size, default, MAX_THREADS);
    while size < MAX_THREADS && scratch * (MAX_THREADS / size) > room {
        size *= 2;
    }
    (
        size,
        if nests {
            or(hints.vector_length, DEFAULT_VECTOR_LENGTH, size.min(32))
        } else {
            1
        },
    )
}

/// How many blocks may run when each has this much scratch in global memory.
pub(super) fn spilling_blocks(block_scratch: usize, processors: usize) -> usize {
    (SPILL_BYTES / block_scratch).clamp(1, 4 * processors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_hint_gives_a_size_that_fits() {
        let of = |team_size, vector_length, scratch| {
            sizes(
                &Hints {
                    team_size,
                    vector_length,
                    ..Hints::default()
                },
                true,
                10,
                scratch,
                40_000,
            )
        };
        assert_eq!(
            [of(0, 0, 0), of(3, 99, 0), of(usize::MAX, usize::MAX, 0)],
            [(256, 8), (4, 4), (256, 32)]
        );
        assert_eq!([of(1, 1, 10_000), of(1, 1, 1 << 28)], [(64, 1), (256, 1)]);
    }
}
