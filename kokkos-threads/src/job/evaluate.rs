//! The loops over a kernel's body. They are the only code that is compiled anew for every kernel.

use super::private_copies::PrivateCopies;
use crate::needs::Needs;
use crate::simd::Simd;
use kokkos_core::backend::Launch;
use kokkos_core::kernel::lockstep::{LANES, Lanes};
use kokkos_core::kernel::{Body, Proof};
use std::mem::MaybeUninit;
use std::ops::Range;

/// A body, and the box in which it may take the fast loop.
#[derive(Clone)]
pub(super) struct Evaluator<J, const N: usize> {
    pub(super) body: J,
    pub(super) needs: Needs,
    simd: Simd,
    fast: [Range<usize>; N],
}

impl<J: Body<N>, const N: usize> Evaluator<J, N> {
    #[inline]
    pub(super) fn new(launch: &Launch<'_>, body: &J, simd: Simd) -> Self {
        let has_fast = launch.has_unit_strides && simd.has_fast_loops();
        let fast = std::array::from_fn(|axis| {
            if has_fast {
                launch.fast[axis].clone()
            } else {
                0..0
            }
        });
        Self {
            body: body.clone(),
            needs: Needs::of(launch, body.syntax()),
            simd,
            fast,
        }
    }

    /// Calls `work` with an evaluator that adds into private copies, if there are any.
    #[inline]
    pub(super) fn with_private_copies(
        &self,
        private_copies: Option<&PrivateCopies>,
        work: &mut dyn FnMut(&Self),
    ) {
        let Some(private_copies) = private_copies else {
            return work(self);
        };
        let mut own = self.clone();
        private_copies.lend(&mut |redirect| {
            own.body.redirect(redirect);
            work(&own);
        });
    }

    /// Runs the indices from `first` along the last axis, or if `FIRST_IS_INNER` the first, one for each of
    /// `values`, and initialises those.
    ///
    /// # Safety
    /// The indices are in the launch, which is running and has this inner axis, and each runs only once.
    #[inline(never)]
    pub(super) unsafe fn run<const FIRST_IS_INNER: bool>(
        &self,
        mut first: [usize; N],
        mut values: &mut [MaybeUninit<J::Output>],
    ) {
        let inner = if FIRST_IS_INNER { 0 } else { N - 1 };
        let is_in_box = (0..N).all(|axis| axis == inner || self.fast[axis].contains(&first[axis]));
        let (fast, end) = (
            if is_in_box {
                self.fast[inner].clone()
            } else {
                0..0
            },
            first[inner] + values.len(),
        );
        while first[inner] < end {
            let is_fast = self.simd.has_fast_loops() && fast.contains(&first[inner]);
            let stop = match (is_fast, first[inner] < fast.start) {
                (true, _) => end.min(fast.end),
                (false, true) => end.min(fast.start),
                (false, false) => end,
            };
            let (run, rest) = values.split_at_mut(stop - first[inner]);
            // SAFETY: the caller's promise, and the first loop stays in the fast box.
            unsafe {
                if is_fast {
                    // Each instruction set costs build time, so the rarer layout gets only one.
                    self.simd.run_up_to::<FIRST_IS_INNER, _, _>(
                        &self.body,
                        run,
                        #[inline(always)]
                        move |body, run| {
                            // A captured `inner` would not be a constant here, and the loop would stay scalar.
                            let inner = if FIRST_IS_INNER { 0 } else { N - 1 };
                            each(body, Proof::for_walk(N, FIRST_IS_INNER), first, inner, run)
                        },
                    );
                } else {
                    self.run_checked(first, inner, run);
                }
            }
            (first[inner], values) = (stop, rest);
        }
    }

    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn run_checked(
        &self,
        first: [usize; N],
        inner: usize,
        values: &mut [MaybeUninit<J::Output>],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            each(
                &self.body,
                Proof::None,
                first,
                if N == 1 { 0 } else { inner },
                values,
            )
        }
    }
}

/// # Safety
/// As for [`Body::run`], for each index.
#[inline(always)]
unsafe fn each<J: Body<N>, const N: usize>(
    body: &J,
    proof: Proof,
    first: [usize; N],
    inner: usize,
    values: &mut [MaybeUninit<J::Output>],
) {
    let mut position = 0;
    if const { J::HAS_LOCKSTEP } && proof != Proof::None {
        let mut together = Lanes::EMPTY;
        while values.len() - position >= LANES {
            // SAFETY: the caller's promise.
            if !unsafe { body.run_together(proof, first[0] + position, &mut together) } {
                break;
            }
            values[position..][..LANES].copy_from_slice(&together.0);
            position += LANES;
        }
    }
    while position < values.len() {
        let mut index = first;
        // SAFETY: the caller's promise. The indices are in a range, so they do not overflow.
        values[position] = MaybeUninit::new(unsafe {
            index[inner] = index[inner].unchecked_add(position);
            body.run(proof, index)
        });
        position += 1;
    }
}
