//! The job of `parallel_for`.

use super::Job;
use super::evaluate::Evaluator;
use super::private_copies::PrivateCopies;
use super::streaming::StreamedViews;
use crate::needs::Needs;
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
    streams: Option<Box<StreamedViews>>,
    private_copies: Option<Box<PrivateCopies>>,
}

impl<J: Body<N, Output = ()>, const N: usize> ForJob<J, N> {
    /// # Safety
    /// As for `Backend::launch_for`, and the job runs within that promise.
    #[inline]
    pub(crate) unsafe fn new(launch: &Launch<'_>, body: &J, simd: Simd) -> Self {
        // SAFETY: the caller promises that the views are borrowed.
        let (streams, private_copies) = unsafe {
            (
                StreamedViews::plan(launch, body, simd),
                PrivateCopies::plan(launch, body),
            )
        };
        Self {
            evaluator: Evaluator::new(launch, body, simd),
            rows: Rows::of(launch),
            streams,
            private_copies,
        }
    }

    /// # Safety
    /// As for [`Evaluator::run`].
    #[inline]
    unsafe fn run_row(&self, evaluator: &Evaluator<J, N>, first: [usize; N], len: usize) {
        // SAFETY: the caller's promise, and the slice takes no memory.
        unsafe {
            let units = std::slice::from_raw_parts_mut(
                NonNull::<MaybeUninit<()>>::dangling().as_ptr(),
                len,
            );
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
        // SAFETY: the caller's promise, and the walks run each index once.
        self.evaluator.with_private_copies(
            self.private_copies.as_deref(),
            &mut |evaluator| unsafe {
                let Some(streams) = &self.streams else {
                    return self.rows.walk(positions.clone(), &mut |first, len| {
                        self.run_row(evaluator, first, len)
                    });
                };
                let mut evaluator = evaluator.clone();
                streams.run(
                    &self.rows,
                    positions.clone(),
                    &mut |first, len, redirect| {
                        evaluator.body.redirect(redirect);
                        self.run_row(&evaluator, first, len);
                    },
                );
            },
        );
    }

    unsafe fn conclude(&self) {
        if let Some(private_copies) = &self.private_copies {
            // SAFETY: the caller's promise.
            unsafe {
                private_copies.merge(&mut |visit| self.evaluator.body.clone().redirect(visit))
            }
        }
    }
}
