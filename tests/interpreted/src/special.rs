//! A program that is fitted to one launch, as a GPU back end would fit it.

use kokkos_core::backend::Launch;
use kokkos_ir::Refusal;
use kokkos_ir::program::{Assumptions, Coverage, Indices, Program, Tile};
use kokkos_ir::special;
use std::ops::Range;

/// A tile has so many places along each axis that has room for them. Few lengths are multiples of
/// it, so most launches have idle places.
const TILE_SIDE: usize = 3;

/// `program` with all the numbers of this launch fixed, and with a tile if it can have one.
pub(crate) fn fit(
    program: &Program,
    launch: &Launch<'_>,
    captures: &[u8],
) -> Result<Program, Refusal> {
    let flat = special::flatten(program.clone())?;
    let is_whole = launch.fast == launch.ranges;
    let mut assumptions = Assumptions {
        indices: Indices::Exactly(launch.ranges.to_vec()),
        has_short_views: launch.has_short_views,
        ..Assumptions::default()
    };
    if is_whole {
        assumptions.coverage = Coverage::WholeUnstaged;
    }
    for input in special::inputs(&flat) {
        let bits = input.read(captures);
        assumptions.numbers.push((input, bits));
    }
    let specialised = special::specialise(&flat, assumptions)?;
    if !is_whole || !special::can_jam(&specialised) {
        return Ok(specialised);
    }
    let lens = launch.ranges.iter().map(Range::len);
    let tile = Tile {
        counts: lens.map(|len| len.min(TILE_SIDE)).collect(),
        steps: vec![1; launch.ranges.len()],
    };
    special::jam(&specialised, tile)
}

/// The arguments of the tile that starts at `index`, or `None` if another index starts its tile.
pub(crate) fn tile_at(tile: &Tile, ranges: &[Range<usize>], index: &[usize]) -> Option<Vec<usize>> {
    let mut firsts = Vec::new();
    let mut idle_counts = Vec::new();
    for ((&count, range), &on_axis) in tile.counts.iter().zip(ranges).zip(index) {
        if !(on_axis - range.start).is_multiple_of(count) {
            return None;
        }
        let idle = count.saturating_sub(range.end - on_axis);
        firsts.push(on_axis - idle);
        idle_counts.push(idle);
    }
    Some([firsts, idle_counts].concat())
}
