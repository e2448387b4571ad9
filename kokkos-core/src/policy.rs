//! Which indices a kernel runs for, and where.

use std::ops::Range;

/// A range of indices on an instance, from [`range`](crate::ExecutionSpace::range).
///
/// An empty range does nothing; a reversed one is an error at the launch.
#[derive(Clone, Debug)]
pub struct RangePolicy<E> {
    pub(crate) space: E,
    pub(crate) indices: Range<usize>,
}
