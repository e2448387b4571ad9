//! A team on a CPU. One thread runs the whole body, so its loops are plain loops.
//!
//! The macro turns each method of a team into the function of the same name here, and in the probe
//! into the one in [`shadow`].
//!
//! On a GPU, many threads run a loop's closure, each with its own copy of the team's variables. So
//! the closure must not change those variables. To enforce that, each function's first argument, of
//! type `Frozen`, borrows them for the length of the call. Its value is never used.
#![allow(clippy::too_many_arguments)]

mod reduce;
mod scan;
mod scratch;
pub mod shadow;

pub use reduce::{reduce, reduce_2};
pub use scan::{IndexedPrefix, ScanStep, scan};
pub use scratch::{Scratch, ScratchType};

use crate::base::fault::BadRange;
use crate::view::Coordinate;
use std::ops::Range;

/// A team loop's range, from bounds of any integer type.
#[inline(always)]
#[track_caller]
pub fn bounds<I: Coordinate>(range: Range<I>) -> Range<usize> {
    let start = range.start.widen();
    let end = range.end.widen();
    if start < 0 || start > end {
        panic!("{}", BadRange(start, end));
    }
    start as usize..end as usize
}

/// Runs `team.for_each` over one axis.
#[inline(always)]
pub fn for_each<Frozen>(_: Frozen, range: Range<usize>, mut body: impl FnMut(usize)) {
    for index in range {
        body(index);
    }
}

/// Runs `team.for_each` over two axes.
#[inline(always)]
pub fn for_each_2<Frozen>(
    _: Frozen,
    rows: Range<usize>,
    columns: Range<usize>,
    mut body: impl FnMut(usize, usize),
) {
    // With no columns there is nothing to do, however many rows there are.
    let rows = if columns.is_empty() { 0..0 } else { rows };
    for row in rows {
        for column in columns.clone() {
            body(row, column);
        }
    }
}

/// Runs `team.for_each` over one axis, in [lockstep](super::lockstep). `body` is given a first index
/// and a number of indices, which is at most `width`.
#[inline(always)]
pub fn for_each_together<Frozen>(
    _: Frozen,
    range: Range<usize>,
    width: usize,
    mut body: impl FnMut([usize; 1], usize),
) {
    // In this form, the optimiser sees that a short range between literals takes a single pass. It
    // can then drop the checks of scratch.
    for group in 0..range.len().div_ceil(width) {
        let done = group * width;
        body([range.start + done], width.min(range.len() - done));
    }
}

/// As [`for_each_together`], over two axes. The indices that run together are in one row.
#[inline(always)]
pub fn for_each_together_2<Frozen>(
    _: Frozen,
    rows: Range<usize>,
    columns: Range<usize>,
    width: usize,
    mut body: impl FnMut([usize; 2], usize),
) {
    // With no columns there is nothing to do, however many rows there are.
    let rows = if columns.is_empty() { 0..0 } else { rows };
    for row in rows {
        for_each_together(
            (),
            columns.clone(),
            width,
            #[inline(always)]
            |[column], count| body([row, column], count),
        );
    }
}
