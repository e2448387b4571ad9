//! The job of `parallel_for`.

use super::Job;
use super::evaluate::Evaluator;
use super::sharing::Sums;
use super::streaming::StreamedViews;
use crate::needs::Needs;
use crate::plan::Plan;
use crate::rows::Rows;
use crate::simd::Simd;
use kokkos_core::backend::Launch;
use kokkos_core::kernel::Body;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

pub(crate) struct ForJob<J, const N: usize> {
    evaluator: Evaluator<J, N>,
    rows: Rows<N>,
    /// The views that get streaming stores. Few launches have any, so they are boxed.
    streams: Option<Box<StreamedViews>>,
    /// Where the threads collect their additions. It is boxed for the same reason.
    sums: Option<Box<Sums>>,
}

impl<J: Body<N, Output = ()>, const N: usize> ForJob<J, N> {
    /// # Safety
    /// As for `Backend::launch_for`, and the job runs by `plan` within that promise.
    #[inline]
    pub(crate) unsafe fn new(launch: &Launch<'_>, body: &J, simd: Simd, plan: &Plan) -> Self {
        // SAFETY: the caller promises that the views are borrowed.
        let streams = unsafe { StreamedViews::plan(launch, body, simd) };
        // SAFETY: as above.
        let sums = unsafe { Sums::plan(launch, plan, body) };
        Self {
            // SAFETY: the caller promises the views and the plan.
            evaluator: unsafe { Evaluator::new(launch, body, simd).planned(plan) },
            rows: Rows::of(launch),
            streams,
            sums,
        }
    }

    /// Runs `len` indices from `first` along the inner axis.
    ///
    /// # Safety
    /// As for [`Evaluator::run`].
    #[inline]
    unsafe fn run_row(&self, evaluator: &Evaluator<J, N>, first: [usize; N], len: usize) {
        // The evaluator wants a place for the value of each index. Here the values are all `()`.
        let nowhere = NonNull::<MaybeUninit<()>>::dangling().as_ptr();
        // SAFETY: a slice of values with no size needs no memory.
        let units = unsafe { std::slice::from_raw_parts_mut(nowhere, len) };
        // With one axis both orders are the same, and the `const` block spares compiling the
        // second.
        // SAFETY: the caller promises that these indices are the launch's, and run only here.
        unsafe {
            if const { N > 1 } && self.rows.first_is_inner {
                evaluator.run::<true>(first, units)
            } else {
                evaluator.run::<false>(first, units)
            }
        }
    }
}

impl<J: Body<N, Output = ()>, const N: usize> Job for ForJob<J, N> {
    fn needs(&self) -> Needs {
        self.evaluator.needs
    }

    unsafe fn run(&self, _: usize, positions: Range<usize>) {
        let mut run_block = |evaluator: &Evaluator<J, N>| {
            let Some(streams) = &self.streams else {
                return self.rows.walk(positions.clone(), &mut |first, len| {
                    // SAFETY: only this call has the block, and the walk gives each index once.
                    unsafe { self.run_row(evaluator, first, len) }
                });
            };
            // Streaming points the body at buffers, so this thread needs a body of its own.
            let mut evaluator = evaluator.clone();
            // SAFETY: only this call has the block, and the closure runs exactly the piece that it
            // is given, after redirecting the views.
            unsafe {
                streams.run(
                    &self.rows,
                    positions.clone(),
                    &mut |first, len, redirect| {
                        evaluator.body.redirect(redirect);
                        self.run_row(&evaluator, first, len);
                    },
                );
            }
        };
        // SAFETY: the caller promises that the launch is running.
        unsafe {
            self.evaluator
                .with_sums(self.sums.as_deref(), &mut run_block)
        };
    }

    fn streams_stores(&self) -> bool {
        self.streams.is_some()
    }

    fn keep_in_cache(&mut self, capture: usize) {
        StreamedViews::leave_out(&mut self.streams, capture);
    }

    fn walk_in_order(&mut self) {
        self.rows.drop_bands();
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
            unsafe { sums.merge(&mut |visit| self.evaluator.body.clone().redirect(visit)) }
        }
    }
}
