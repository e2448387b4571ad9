//! The loops over a kernel's body, which are compiled anew for every kernel.
//!
//! There are two. The *fast* loop leaves out the bounds checks that the launch has hoisted, and is
//! compiled for the CPU's vector instructions. It may run only the indices in the launch's fast
//! box. The *checked* loop runs all the others.
//!
//! For example, take `|i| if i > 0 && i < 99 { y[i] = x[i - 1] + x[i + 1] }` over `0..100`, with
//! views of 100 elements. Its fast box is `1..99`, so a run of all the indices is cut in three:
//! `0..1` is checked, `1..99` is fast, and `99..100` is checked.

use super::sharing::{self, Sums};
use crate::needs::Needs;
use crate::plan::Plan;
use crate::simd::Simd;
use kokkos_core::backend::{Launch, ViewInfo};
use kokkos_core::kernel::{AnyBody, Body, Proof, lockstep};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The fewest indices that are worth running in lockstep.
const MIN_LANES: usize = 4;

/// A body, and the box in which it may take the fast loop.
#[derive(Clone)]
pub(super) struct Evaluator<J, const N: usize> {
    pub(super) body: J,
    pub(super) needs: Needs,
    simd: Simd,
    fast: [Range<usize>; N],
    /// Whether it is a team kernel whose views all have stride 1 on their last axis.
    is_row_major_team: bool,
}

impl<J: Body<N>, const N: usize> Evaluator<J, N> {
    /// # Safety
    /// The body's views are borrowed.
    #[inline]
    pub(super) unsafe fn new(launch: &Launch<'_>, body: &J, simd: Simd) -> Self {
        // Without a fast loop the box is empty, so every index takes the checked one.
        let has_fast = launch.has_unit_strides && simd.has_fast_loops();
        let fast = std::array::from_fn(|axis| {
            if has_fast {
                launch.fast[axis].clone()
            } else {
                0..0
            }
        });
        let mut own = body.clone();
        if launch
            .derivation
            .is_some_and(|derivation| derivation.may_split_loops)
        {
            own.allow_splitting();
        }
        Self {
            body: own,
            needs: Needs::of(launch, body.syntax()),
            simd,
            fast,
            // SAFETY: the caller's promise.
            is_row_major_team: J::IS_TEAM && unsafe { has_contiguous_rows(body) },
        }
    }

    /// Makes the body's atomics plain if only one thread will run it.
    ///
    /// # Safety
    /// The job runs by `plan`.
    #[inline]
    pub(super) unsafe fn planned(mut self, plan: &Plan) -> Self {
        if sharing::runs_alone(plan, &self.body) {
            self.body.redirect(&mut |_, view| view.is_private = true);
        }
        self
    }

    /// Calls `work` with an evaluator that adds into this thread's `sums`, if there are any.
    ///
    /// # Safety
    /// The launch is running, `sums` were planned for it, and this thread flushes them later.
    #[inline]
    pub(super) unsafe fn with_sums(&self, sums: Option<&Sums>, work: &mut dyn FnMut(&Self)) {
        let Some(sums) = sums else {
            return work(self);
        };
        // SAFETY: the caller's promise, and the clone ends with the closure.
        unsafe {
            sums.collect(&mut |redirect| {
                // Other threads are using `self`, so only a clone may be redirected.
                let mut own = self.clone();
                own.body.redirect(redirect);
                work(&own);
            });
        }
    }

    /// Runs one index for each of `values`, and initialises those with the body's results.
    ///
    /// The indices go from `first` along the inner axis. That is the first axis if
    /// `FIRST_IS_INNER`, and otherwise the last.
    ///
    /// # Safety
    /// The launch is running, and has this inner axis. The indices are in it, and each runs only
    /// once.
    #[inline(never)]
    pub(super) unsafe fn run<const FIRST_IS_INNER: bool>(
        &self,
        mut first: [usize; N],
        mut values: &mut [MaybeUninit<J::Output>],
    ) {
        let inner = if FIRST_IS_INNER { 0 } else { N - 1 };
        // The row passes through the fast box only if it is inside on all the other axes.
        let meets_box = (0..N).all(|axis| axis == inner || self.fast[axis].contains(&first[axis]));
        let fast = if meets_box {
            self.fast[inner].clone()
        } else {
            0..0
        };
        let end = first[inner] + values.len();

        // There are at most three passes: before the box, inside it, and after it.
        while first[inner] < end {
            // In a debug build `has_fast_loops` is a constant, and no fast loop can be reached.
            let is_fast = self.simd.has_fast_loops() && fast.contains(&first[inner]);
            let stop = if is_fast {
                end.min(fast.end)
            } else if first[inner] < fast.start {
                end.min(fast.start)
            } else {
                end
            };
            let (run, rest) = values.split_at_mut(stop - first[inner]);
            // SAFETY: the caller promises these indices. The fast loops get only those in the fast
            // box, which is empty unless the strides are as the proof for the walk says.
            unsafe {
                // Each instruction set costs build time, so the rarer layouts get only one.
                if !is_fast {
                    self.run_checked(first, inner, run);
                } else if const { !J::IS_TEAM } {
                    self.run_fast::<FIRST_IS_INNER, FIRST_IS_INNER, false>(first, run);
                } else if self.is_row_major_team {
                    self.run_fast::<FIRST_IS_INNER, false, true>(first, run);
                } else {
                    self.run_fast::<FIRST_IS_INNER, true, false>(first, run);
                }
            }
            first[inner] = stop;
            values = rest;
        }
    }

    /// The fast loop. If `IS_NARROW`, it is not compiled for the widest vectors.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and the indices are in the fast box. If `IS_ROW_MAJOR`, every view
    /// has stride 1 on its last axis.
    #[inline(always)]
    unsafe fn run_fast<
        const FIRST_IS_INNER: bool,
        const IS_NARROW: bool,
        const IS_ROW_MAJOR: bool,
    >(
        &self,
        first: [usize; N],
        values: &mut [MaybeUninit<J::Output>],
    ) {
        // SAFETY: the caller's promise. The loop reaches the written views only through `addresses`,
        // and by the write rule, no other thread touches the elements of these indices.
        unsafe {
            self.simd.run_unaliased::<IS_NARROW, _, _>(
                &self.body,
                values,
                self.body.written_addresses(),
                #[inline(always)]
                move |body, values, addresses| {
                    // If these were captured they would not be constants here, and the loop would
                    // stay scalar.
                    let inner = if FIRST_IS_INNER { 0 } else { N - 1 };
                    let proof = if IS_ROW_MAJOR {
                        Proof::TeamRows
                    } else {
                        Proof::for_walk(N, FIRST_IS_INNER)
                    };
                    each(body, proof, addresses, first, inner, values)
                },
            );
        }
    }

    /// The checked loop. Both orders of axes share it, so `inner` is an ordinary argument.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn run_checked(
        &self,
        first: [usize; N],
        inner: usize,
        values: &mut [MaybeUninit<J::Output>],
    ) {
        // With one axis, this lets the optimiser see a constant.
        let inner = if N == 1 { 0 } else { inner };
        // SAFETY: the caller promises these indices, and without a proof they need not be in the
        // box.
        unsafe { each(&self.body, Proof::None, &[], first, inner, values) }
    }
}

/// Whether every view of `body` has stride 1 on its last axis.
///
/// # Safety
/// They are borrowed.
unsafe fn has_contiguous_rows(body: &dyn AnyBody) -> bool {
    let mut are_contiguous = true;
    let mut check = |view: ViewInfo<'_>| {
        are_contiguous &= view.strides.last().is_none_or(|&stride| stride == 1);
    };
    // SAFETY: the caller's promise.
    unsafe { body.visit_views(&mut check) };
    are_contiguous
}

/// The loop itself. Inlining it with a constant `proof` makes it the fast or the checked one.
///
/// # Safety
/// As for [`Body::run`], for each index.
#[inline(always)]
unsafe fn each<J: Body<N>, const N: usize>(
    body: &J,
    proof: Proof,
    addresses: &[*mut u8],
    first: [usize; N],
    inner: usize,
    values: &mut [MaybeUninit<J::Output>],
) {
    let mut position = 0;
    // A kernel with a lockstep form may decline, and the plain loop below runs whatever is left.
    if const { J::HAS_LOCKSTEP } && proof != Proof::None && inner == N - 1 {
        while values.len() - position >= MIN_LANES {
            let first = lockstep::index(first, position);
            // SAFETY: the caller's promise covers each of these indices.
            let count =
                unsafe { body.run_together(proof, addresses, first, &mut values[position..]) };
            if count == 0 {
                break;
            }
            position += count;
        }
    }
    while position < values.len() {
        let mut index = first;
        // SAFETY: the caller's promise covers this index. It lies in a range, so the addition
        // cannot overflow, and saying so helps the optimiser to reason about the body's subscripts.
        values[position] = MaybeUninit::new(unsafe {
            index[inner] = index[inner].unchecked_add(position);
            body.run(proof, addresses, index)
        });
        position += 1;
    }
}
