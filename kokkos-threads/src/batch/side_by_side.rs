//! The job of small kernels that share the threads.

use super::Members;
use crate::job::Job;
use crate::needs::Needs;
use std::ops::Range;

/// Independent kernels. Its indices are the blocks of one after those of the other.
pub(super) struct SideBySide(pub(super) Members);

impl Job for SideBySide {
    fn needs(&self) -> Needs {
        self.0.needs()
    }

    unsafe fn run(&self, _: usize, indices: Range<usize>) {
        let mut first = 0;
        for member in &self.0.0 {
            let end = first + member.plan.blocks;
            for index in indices.start.max(first)..indices.end.min(end) {
                let block = index - first;
                // SAFETY: the caller's promise, and this is a block of the member's own plan.
                member.guarded(&mut |job| unsafe { job.run(block, member.plan.block(block)) });
                // This thread's next block may be another member's, which must find its caches of
                // sums empty.
                // SAFETY: the group has the turn.
                unsafe { member.flush() };
            }
            first = end;
        }
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.0.conclude() }
    }
}
