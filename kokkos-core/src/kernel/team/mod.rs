//! A team on a CPU. One thread runs the whole body, so its loops are plain loops.
//!
//! Each loop's first argument borrows the variables that its closure must not change.
#![allow(clippy::too_many_arguments)]

mod reduce;
mod scan;
mod scratch;
pub mod shadow;

pub use reduce::{reduce, reduce_2};
pub use scan::{IndexedPrefix, ScanStep, scan};
pub use scratch::{Scratch, ScratchType};

use crate::view::Integer;
use std::ops::Range;

/// A team loop's range, from bounds of any integer type.
#[inline(always)]
#[track_caller]
pub fn bounds<I: Integer>(range: Range<I>) -> Range<usize> {
    let (start, end) = (range.start.widen(), range.end.widen());
    if start < 0 || start > end {
        panic!("{}", crate::base::fault::BadRange(start, end));
    }
    start as usize..end as usize
}

/// `team.for_each`.
#[inline(always)]
pub fn for_each<Frozen>(_: Frozen, range: Range<usize>, mut body: impl FnMut(usize)) {
    for index in range {
        body(index);
    }
}

/// `team.for_each` over two axes.
#[inline(always)]
pub fn for_each_2<Frozen>(
    _: Frozen,
    rows: Range<usize>,
    columns: Range<usize>,
    mut body: impl FnMut(usize, usize),
) {
    for row in if columns.is_empty() { 0..0 } else { rows } {
        for column in columns.clone() {
            body(row, column);
        }
    }
}
