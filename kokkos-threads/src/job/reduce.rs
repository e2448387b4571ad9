//! The job of `parallel_reduce`.
//!
//! Its blocks are aligned spans of the box's [`Leaves`]. This file connects the kernel to
//! [`BlockPartials`], which does the joining.

use super::evaluate::Evaluator;
use super::partials::{Ahead, BlockPartials};
use super::sharing::Sums;
use super::{Job, Workspace, interleave};
use crate::needs::Needs;
use crate::plan::Plan;
use crate::simd::Simd;
use kokkos_core::backend::{Launch, Leaves, Sink};
use kokkos_core::kernel::Body;
use kokkos_core::{Position, Reducer};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

pub(crate) struct ReduceJob<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> {
    evaluator: Evaluator<J, N>,
    leaves: Leaves,
    partials: BlockPartials<R, R::Partial>,
    sums: Option<Box<Sums>>,
    index: PhantomData<I>,
}

impl<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> ReduceJob<J, I, R, N> {
    /// # Safety
    /// As for `Backend::launch_reduce`. The job runs by `plan` within that promise, on the queue
    /// that `workspace` belongs to, and `sink` outlives it.
    #[inline]
    pub(crate) unsafe fn new(
        launch: &Launch<'_>,
        body: &J,
        simd: Simd,
        reducer: R,
        sink: Sink<'_, R::Partial>,
        plan: &Plan,
        workspace: &Workspace,
    ) -> Self {
        // SAFETY: the caller promises that the views are borrowed.
        let interleaves = unsafe { interleave::pays(launch, body) };
        // SAFETY: as above.
        let sums = unsafe { Sums::plan(launch, plan, body) };
        let partials = BlockPartials::new(reducer, sink, plan.blocks, workspace, simd, interleaves);
        Self {
            // SAFETY: the caller promises the views and the plan.
            evaluator: unsafe { Evaluator::new(launch, body, simd).planned(plan) },
            leaves: launch.leaves.clone(),
            partials,
            sums,
            index: PhantomData,
        }
    }

    /// # Safety
    /// As for [`Job::run`], or with `ahead`, as for [`Job::run_behind`].
    #[inline(never)]
    unsafe fn run_block(&self, block: usize, positions: Range<usize>, mut ahead: Ahead<'_>) {
        let mut run_block = |evaluator: &Evaluator<J, N>| {
            let evaluate = |first: [usize; N], values: &mut [MaybeUninit<J::Output>]| {
                // SAFETY: only this call has the block, and `reduce_block` asks for each index
                // once.
                unsafe { evaluator.run::<false>(first, values) };
                // The joins come next, and must not run in a floating-point mode that the body set.
                evaluator.needs.restore_arithmetic();
            };
            // SAFETY: the caller promises the turn and the block, and `evaluate` writes every
            // value.
            unsafe {
                let positions = positions.clone();
                self.partials
                    .reduce_block(block, &self.leaves, positions, &mut ahead, &evaluate);
            }
        };
        // SAFETY: the caller promises that the launch is running.
        unsafe {
            self.evaluator
                .with_sums(self.sums.as_deref(), &mut run_block)
        };
    }
}

impl<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> Job
    for ReduceJob<J, I, R, N>
{
    fn needs(&self) -> Needs {
        self.evaluator.needs
    }

    unsafe fn run(&self, block: usize, positions: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.run_block(block, positions, None) }
    }

    unsafe fn run_behind(
        &self,
        block: usize,
        positions: Range<usize>,
        ahead: &mut dyn FnMut(usize),
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.run_block(block, positions, Some(ahead)) }
    }

    unsafe fn flush(&self) {
        if let Some(sums) = &self.sums {
            // SAFETY: the caller promises that the launch is running.
            unsafe { sums.flush() };
        }
    }

    unsafe fn conclude(&self) {
        if let Some(sums) = &self.sums {
            // A clone of the body is redirected only to learn where its views are.
            // SAFETY: the caller promises that every block has run, and that the job has the turn.
            unsafe { sums.merge(&mut |visit| self.evaluator.body.clone().redirect(visit)) };
        }
        // SAFETY: as above, and the sink outlives the job.
        unsafe { self.partials.deliver() };
    }
}
