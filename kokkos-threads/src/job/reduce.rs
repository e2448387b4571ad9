//! The job of `parallel_reduce`. Its blocks are aligned spans of the box's [`Leaves`].

use super::evaluate::Evaluator;
use super::partials::BlockPartials;
use super::private_copies::PrivateCopies;
use super::{Job, Workspace, interleave};
use crate::needs::Needs;
use crate::plan::Plan;
use crate::simd::Simd;
use kokkos_core::backend::{Launch, Leaves, Sink};
use kokkos_core::kernel::Body;
use kokkos_core::{Position, Reducer};
use std::marker::PhantomData;
use std::ops::Range;

pub(crate) struct ReduceJob<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> {
    evaluator: Evaluator<J, N>,
    leaves: Leaves,
    partials: BlockPartials<R, R::Partial>,
    private_copies: Option<Box<PrivateCopies>>,
    index: PhantomData<I>,
}

impl<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> ReduceJob<J, I, R, N> {
    /// # Safety
    /// As for `Backend::launch_reduce`. The job runs by `plan` within that promise, on the queue of `workspace`,
    /// and `sink` outlives it.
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
        let (interleaves, private_copies) = unsafe {
            (
                interleave::pays(launch, body),
                PrivateCopies::plan(launch, body),
            )
        };
        let partials =
            BlockPartials::new(reducer, sink, (plan.blocks, workspace), simd, interleaves);
        Self {
            evaluator: Evaluator::new(launch, body, simd),
            leaves: launch.leaves.clone(),
            partials,
            private_copies,
            index: PhantomData,
        }
    }
}

impl<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize> Job
    for ReduceJob<J, I, R, N>
{
    fn needs(&self) -> Needs {
        self.evaluator.needs
    }

    unsafe fn run(&self, block: usize, positions: Range<usize>) {
        // SAFETY: the caller's promise, and `reduce_block` evaluates each index once.
        self.evaluator.with_private_copies(
            self.private_copies.as_deref(),
            &mut |evaluator| unsafe {
                self.partials.reduce_block(
                    block,
                    &self.leaves,
                    positions.clone(),
                    &|first, values| {
                        evaluator.run::<false>(first, values);
                        // The joins come next.
                        evaluator.needs.restore_arithmetic();
                    },
                );
            },
        );
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(private_copies) = &self.private_copies {
                private_copies.merge(&mut |visit| self.evaluator.body.clone().redirect(visit));
            }
            self.partials.deliver();
        }
    }
}
