//! The shape of a reduction over a box. `reduce_box.cu` says what steps, strips and parts are.

use super::limits::{MAX_THREADS, WARP_SIZE};
use super::{Grid, Variant};
use kokkos_core::backend::Launch;

/// So many blocks even out the ends of the processors' work. More would only add trees to join.
pub(super) const MAX_BLOCKS: usize = 1 << 13;
/// One block joins the parts of a strip.
const MAX_PARTS: usize = 1 << 10;
/// Along a shorter axis most lanes would be idle, which is worse than gaps between their accesses.
const MIN_LANE_AXIS_LEN: usize = 12;
const WARPS: usize = MAX_THREADS / WARP_SIZE;

/// The axis that lies innermost in memory among those that are long enough, or else the longest.
pub(super) fn lane_axis(launch: &Launch<'_>) -> usize {
    let rank = launch.ranges.len();
    let mut best = 0;
    let mut best_len = 0;
    for depth in 0..rank {
        let axis = if launch.first_is_inner_in_memory {
            depth
        } else {
            rank - 1 - depth
        };
        let len = launch.ranges[axis].len().min(MIN_LANE_AXIS_LEN);
        if len > best_len {
            best = axis;
            best_len = len;
        }
    }
    best
}

/// The axis along which each lane takes several indices.
fn run_axis(rank: usize, lane_axis: usize) -> usize {
    if lane_axis == rank - 1 {
        rank - 2
    } else {
        rank - 1
    }
}

/// How many indices a lane takes in a step: a power of two, and at most `most`.
pub(super) fn runs(launch: &Launch<'_>, lane_axis: usize, most: usize) -> usize {
    let len = launch.ranges[run_axis(launch.ranges.len(), lane_axis)].len();
    // A step that passes the end of the axis is slow or wasteful, so there should be few.
    let mut runs = most;
    while runs > 1 && !len.is_multiple_of(runs) && len < 4 * runs {
        runs /= 2;
    }
    runs
}

/// Its `tiles[0]` is how many steps each warp takes.
pub(super) fn grid(launch: &Launch<'_>, variant: Variant, most_blocks: usize) -> Grid {
    let rank = launch.ranges.len();
    let run_axis = run_axis(rank, variant.lane_axis);
    let first_axis_of_line = (variant.lane_axis + 1).min(rank - 1);

    // Find the last strip, and the last step of a strip, as padded positions.
    let mut last_strip = 0;
    let mut last_step = 0;
    let mut strip_steps = 1;
    for (axis, range) in launch.ranges.iter().enumerate() {
        let mut steps = range.len();
        if axis == variant.lane_axis {
            steps = steps.div_ceil(WARP_SIZE);
        } else if axis == run_axis {
            steps = steps.div_ceil(variant.runs);
        }
        if axis == 0 {
            last_strip = steps - 1;
        } else if axis < first_axis_of_line {
            last_strip = last_strip * steps.next_power_of_two() + (steps - 1);
        } else {
            last_step = last_step * steps.next_power_of_two() + (steps - 1);
            strip_steps *= steps.next_power_of_two();
        }
    }

    let most_blocks = most_blocks.min(MAX_BLOCKS);
    let mut warp_steps: usize = 1;
    loop {
        let block_steps = warp_steps.saturating_mul(WARPS);
        let [columns, parts] = if block_steps < strip_steps {
            [last_strip + 1, last_step / block_steps + 1]
        } else {
            [last_strip / (block_steps / strip_steps) + 1, 1]
        };
        if parts <= MAX_PARTS && columns.saturating_mul(parts) <= most_blocks {
            return Grid {
                blocks: [columns as u32, parts as u32, 1],
                threads: [MAX_THREADS as u32, 1],
                tiles: [warp_steps, 1, 1],
                skew: 0,
            };
        }
        warp_steps *= 2;
    }
}
