//! The loops over a kernel's body. They are the only code that is compiled anew for every kernel.

use crate::simd::Simd;
use kokkos_core::backend::Launch;
use kokkos_core::kernel::Body;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A body, and the indices for which it may take the fast loop.
#[derive(Clone)]
pub(super) struct Evaluator<J> {
    pub(super) body: J,
    pub(super) start: usize,
    simd: Simd,
    fast: Range<usize>,
}

impl<J: Body<1>> Evaluator<J> {
    #[inline]
    pub(super) fn new(launch: &Launch<'_>, body: &J, simd: Simd) -> Self {
        Self { body: body.clone(), start: launch.range.start, simd, fast: launch.fast.clone() }
    }

    /// Runs the indices from `first`, one for each of `values`, and initialises those.
    ///
    /// # Safety
    /// The indices are in the launch, which is running, and each runs only once.
    #[inline(never)]
    pub(super) unsafe fn run(&self, first: usize, mut values: &mut [MaybeUninit<J::Output>]) {
        let (mut index, end) = (first, first + values.len());
        while index < end {
            let is_fast = self.simd.has_fast_loops() && self.fast.contains(&index);
            let stop = match (is_fast, index < self.fast.start) {
                (true, _) => end.min(self.fast.end),
                (false, true) => end.min(self.fast.start),
                (false, false) => end,
            };
            let (run, rest) = values.split_at_mut(stop - index);
            // SAFETY: the caller's promise, and the first loop stays in the fast range.
            unsafe {
                if is_fast {
                    self.simd.run(
                        &self.body,
                        run,
                        #[inline(always)]
                        move |body, run| each(body, true, index, run),
                    );
                } else {
                    each(&self.body, false, index, run);
                }
            }
            (index, values) = (stop, rest);
        }
    }
}

/// # Safety
/// As for [`Body::run`], for each index.
#[inline(always)]
unsafe fn each<J: Body<1>>(body: &J, fast: bool, first: usize, values: &mut [MaybeUninit<J::Output>]) {
    let mut position = 0;
    while position < values.len() {
        // SAFETY: the caller's promise. The indices are in a range, so they do not overflow.
        values[position] = MaybeUninit::new(unsafe { body.run(fast, [first.unchecked_add(position)]) });
        position += 1;
    }
}
