//! Genomics: Smith-Waterman scores of short reads against windows of a reference.

use crate::harness::{check, noise, random_bits, time};
use kokkos::Result;
use kokkos::prelude::*;

const READ_LEN: usize = 50;
const WINDOW_LEN: usize = 80;

const MATCH: i32 = 2;
const MISMATCH: i32 = -3;
const GAP_OPEN: i32 = 5;
const GAP_EXTEND: i32 = 2;

/// The score of the best local alignment of one pair, with Gotoh's affine gaps.
#[kokkos::function]
fn best_score(reads: &Span<u8, 2>, windows: &Span<u8, 2>, pair: usize) -> i32 {
    // Only the latest row of the table is kept, and the gaps that run down from it.
    let mut row = [0_i32; READ_LEN];
    let mut gap_down = [0_i32; READ_LEN];
    let mut best: i32 = 0;
    for i in 0..WINDOW_LEN {
        let base = windows[[pair, i]];
        let mut diagonal: i32 = 0;
        let mut left: i32 = 0;
        let mut gap_across: i32 = 0;
        for j in 0..READ_LEN {
            let above = row[j];
            gap_down[j] = (gap_down[j] - GAP_EXTEND).max(above - GAP_OPEN);
            gap_across = (gap_across - GAP_EXTEND).max(left - GAP_OPEN);
            let reward = if reads[[pair, j]] == base {
                MATCH
            } else {
                MISMATCH
            };
            let score = (diagonal + reward).max(gap_down[j]).max(gap_across).max(0);
            best = best.max(score);
            row[j] = score;
            diagonal = above;
            left = score;
        }
    }
    best
}

pub(crate) fn run(space: &Space, pairs: usize) -> Result<()> {
    let mut windows = View::<u8, 2>::zeros(space, "windows", [pairs, WINDOW_LEN])?;
    parallel_for(
        "windows",
        space.md_range([0..pairs, 0..WINDOW_LEN]),
        kernel!(|pair, i| {
            let base = random_bits(pair * WINDOW_LEN + i, 1) % 4;
            windows[[pair, i]] = base as u8;
        }),
    )?;

    // A read is a piece of its window, with a few bases deleted and a tenth misread.
    let mut reads = View::<u8, 2>::zeros(space, "reads", [pairs, READ_LEN])?;
    parallel_for(
        "reads",
        space.md_range([0..pairs, 0..READ_LEN]),
        kernel!(|pair, j| {
            let deleted = if j < READ_LEN / 2 { 0 } else { pair % 4 };
            let base = windows[[pair, pair % 20 + j + deleted]];
            let is_misread = noise(pair * READ_LEN + j, 2) < 0.1;
            reads[[pair, j]] = if is_misread { (base + 1) % 4 } else { base };
        }),
    )?;

    let mut scores = View::<i32>::zeros(space, "scores", [pairs])?;
    time(space, "smith_waterman", || {
        parallel_for(
            "smith_waterman",
            space.range(0..pairs),
            kernel!(|pair| scores[pair] = best_score(&reads, &windows, pair)),
        )
    })?;
    check(space, "smith_waterman", &scores)
}
