//! The job of kernels that go through the cache together.

use super::Members;
use crate::job::{Job, PIECE_LEN};
use crate::needs::Needs;
use crate::task::SharedTask;
use std::ops::Range;

/// Loops over the same positions, of which the last may be a reduction. Each index of one depends
/// on no other index of those before it.
pub(super) struct Fused {
    pub(super) members: Members,
    /// If so, the job runs by the plan of that reduction.
    pub(super) ends_in_reduction: bool,
}

/// Takes each piece of `positions` through all of `loops`.
///
/// # Safety
/// Their group has the turn, and no other call has these positions.
unsafe fn run_loops(loops: &[SharedTask], positions: Range<usize>) {
    for start in positions.clone().step_by(PIECE_LEN) {
        let end = positions.end.min(start.saturating_add(PIECE_LEN));
        for member in loops {
            // SAFETY: the caller's promise. A loop with no atomics can run any of its positions
            // at a time, and has no use for the block's number.
            member.guarded(&mut |job| unsafe { job.run(0, start..end) });
        }
    }
}

impl Job for Fused {
    fn needs(&self) -> Needs {
        self.members.needs()
    }

    unsafe fn run(&self, block: usize, positions: Range<usize>) {
        let members = &self.members.0;
        let (reduction, loops) = match members.split_last() {
            Some(parts) if self.ends_in_reduction => parts,
            // SAFETY: the caller's promise.
            _ => return unsafe { run_loops(members, positions) },
        };
        let mut next = positions.start;
        let mut run_loops_to = |end: usize| {
            // SAFETY: these positions are of the caller's block, and `next` gives each once.
            unsafe { run_loops(loops, next..end) };
            next = end;
        };
        // SAFETY: the block is one of the reduction's own plan.
        reduction.guarded(&mut |job| unsafe {
            job.run_behind(block, positions.clone(), &mut run_loops_to)
        });
        // A reduction that has failed stops early, but the loops must still do all their work.
        run_loops_to(positions.end);
    }

    unsafe fn flush(&self) {
        if let Some(last) = self.members.0.last() {
            // SAFETY: the caller's promise. The other members have no atomics.
            unsafe { last.flush() };
        }
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.members.conclude() }
    }
}
