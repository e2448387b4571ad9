//! The job of `parallel_for`.

use super::Job;
use super::evaluate::Evaluator;
use super::streaming::Streams;
use crate::simd::Simd;
use kokkos_core::backend::Launch;
use kokkos_core::kernel::Body;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

pub(crate) struct ForJob<J> {
    evaluator: Evaluator<J>,
    streams: Option<Streams>,
}

impl<J: Body<1, Output = ()>> ForJob<J> {
    /// # Safety
    /// As for `Backend::launch_for`, and the job runs within that promise.
    #[inline]
    pub(crate) unsafe fn new(launch: &Launch<'_>, body: &J, simd: Simd) -> Self {
        // SAFETY: the caller promises that the views are borrowed.
        let streams = unsafe { Streams::plan(launch, body, simd) };
        Self { evaluator: Evaluator::new(launch, body, simd), streams }
    }
}

impl<J: Body<1, Output = ()>> Job for ForJob<J> {
    unsafe fn run(&self, _: usize, indices: Range<usize>) {
        let start = self.evaluator.start;
        let indices = start + indices.start..start + indices.end;
        // SAFETY: the caller's promise, and `Streams` runs each index once.
        unsafe {
            let Some(streams) = &self.streams else {
                return self.evaluator.run(indices.start, units(indices.len()));
            };
            let mut evaluator = self.evaluator.clone();
            streams.run(indices, &mut |piece, redirect| {
                evaluator.body.redirect(redirect);
                evaluator.run(piece.start, units(piece.len()));
            });
        }
    }
}

fn units(count: usize) -> &'static mut [MaybeUninit<()>] {
    // SAFETY: the slice takes no memory.
    unsafe { std::slice::from_raw_parts_mut(NonNull::dangling().as_ptr(), count) }
}
