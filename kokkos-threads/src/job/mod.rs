//! The kinds of work that a queue runs.

mod clock;
mod evaluate;
mod for_each;
mod interleave;
mod partials;
mod private_copies;
mod radix;
mod reduce;
mod result_sink;
mod scan;
mod streaming;
mod transfer;
mod workspace;

pub(crate) use clock::Clock;
pub(crate) use for_each::ForJob;
pub(crate) use radix::DigitTable;
pub(crate) use reduce::ReduceJob;
pub(crate) use scan::ScanJob;
pub(crate) use transfer::{CopyJob, FillJob};
pub(crate) use workspace::Workspace;

use crate::needs::Needs;
use std::ops::Range;

/// Work in independent blocks. A panic in it is a fault.
pub(crate) trait Job: Send + Sync {
    /// What it needs of the threads that run it.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Runs block number `block`, whose indices, counted from 0, are `indices`.
    ///
    /// # Safety
    /// The job has its queue's turn, its dependencies have finished, and each block of its plan runs at
    /// most once.
    unsafe fn run(&self, block: usize, indices: Range<usize>);

    /// # Safety
    /// Every block has run to its end, and the job still has the turn.
    unsafe fn conclude(&self) {}
}
