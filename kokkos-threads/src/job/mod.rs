//! The kinds of work that a queue runs.
//!
//! Every kernel has a type of its own, so whatever is generic over a kernel is compiled again for
//! each. The jobs keep that part small. Only the loops in `evaluate` see the body, and the rest
//! reaches them through `dyn` calls that cover a whole run of indices.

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
mod sharing;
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

/// Fused kernels take so many indices through all of them at a time. It is a power of two.
pub(crate) const PIECE_LEN: usize = 2048;

/// Work in independent blocks. A panic in it is a fault.
pub(crate) trait Job: Send + Sync {
    /// What it needs of the threads that run it.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Runs block number `block`, whose indices, counted from 0, are `indices`.
    ///
    /// # Safety
    /// The job has its queue's turn, its dependencies have finished, and each block of its plan
    /// runs at most once.
    unsafe fn run(&self, block: usize, indices: Range<usize>);

    /// As [`run`](Self::run), for a job that is fused behind others. Before it runs any indices,
    /// it calls `ahead` with their end. Each such end is beyond the last.
    ///
    /// # Safety
    /// As for `run`, except that what an index depends on need have run only after that call.
    unsafe fn run_behind(&self, block: usize, indices: Range<usize>, ahead: &mut dyn FnMut(usize)) {
        ahead(indices.end);
        // SAFETY: the caller's promise.
        unsafe { self.run(block, indices) }
    }

    /// Whether it writes some view with stores that pass the cache by.
    fn streams_stores(&self) -> bool {
        false
    }

    /// Makes it write this capture with ordinary stores.
    fn keep_in_cache(&mut self, _capture: usize) {}

    /// Makes the positions of a loop go through its box plane by plane, and row by row.
    fn walk_in_order(&mut self) {}

    /// Writes out what this thread's blocks have kept to themselves. It must not panic. A thread
    /// that has run blocks of a job with several calls this before they count, even after a fault.
    ///
    /// # Safety
    /// The job has the turn.
    unsafe fn flush(&self) {}

    /// Does what is left once all blocks have run, on one thread. A job that has failed skips it.
    ///
    /// # Safety
    /// Every block has run to its end, and the job still has the turn.
    unsafe fn conclude(&self) {}
}
