//! Scans, which give every index the combination of the values up to it.

use super::{Reduced, Request, call_reducer, list_destinations};
use crate::base::Result;
use crate::base::stack::with_room_for;
use crate::kernel::device_check::Combining;
use crate::kernel::{Body, Kernel};
use crate::launch::backend::Sink;
use crate::launch::policy::RangePolicy;
use crate::launch::result_views::ResultViews;
use crate::launch::space::ExecutionSpace;
use crate::value::reducer::{Reducer, Scan};

/// Writes to `prefixes[i]` the combination of the kernel's values up to each index `i`, and waits
/// for the total.
///
/// The kernel runs once per index. The prefix of m values is P(m) = P(m − l) ⊕ tree(m − l..m),
/// where l is the lowest set bit of m, so its bits do not depend on the back end. For floats the
/// total may differ from that of [`parallel_reduce`](super::parallel_reduce), and prefixes of
/// positive values need not increase. A tuple of reducers takes a tuple of views.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut starts = View::<usize>::zeros(&space, "starts", [4])?;
/// let indices = space.range(0..4);
/// let lengths = kernel!(|i| i + 1);
/// let total = parallel_scan("starts", indices, Sum, lengths, Scan::Exclusive, &mut starts)?;
/// assert_eq!((starts.to_vec()?, total), (vec![0, 1, 3, 6], 10));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_scan<E, J, R>(
    label: &str,
    policy: RangePolicy<E>,
    reducer: R,
    kernel: Kernel<'_, J>,
    kind: Scan,
    prefixes: impl ResultViews<R::Partial, 1>,
) -> Result<R::Output>
where
    E: ExecutionSpace,
    J: Body<1>,
    R: Reducer<J::Output>,
{
    with_room_for::<(J, Reduced<J::Output, usize, R>), _>(|| {
        let domain = &policy.0;
        let (prefixes, targets) = list_destinations(&reducer, &prefixes);
        // With no indices nothing is launched, and this stays the total.
        let mut total = call_reducer(label, || reducer.identity())?;
        let mut request = Request::new(label, domain, &kernel);
        request.reduced_bytes = size_of::<Reduced<J::Output, usize, R>>();
        request.combining = Some(Combining::of_scan::<J::Output, R>());
        request.prefixes = &prefixes;
        request.is_blocking = true;
        request.run(&mut |launch| {
            let body = &*kernel.body;
            let sink = Sink::Caller(&mut total);
            // SAFETY: the views stay borrowed until this returns, and `run` checks and orders the
            // launch.
            unsafe {
                domain
                    .space
                    .launch_scan(launch, body, reducer, (kind, &targets), sink)
            }
        })?;
        call_reducer(label, || reducer.finish(total))
    })
}

/// As [`parallel_scan`], but without waiting: the total goes into a view of rank 0.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut ends = View::<usize>::zeros(&space, "ends", [4])?;
/// let mut total = View::<usize, 0>::zeros(&space, "total", [])?;
/// let indices = space.range(0..4);
/// let lengths = kernel!(|i| i + 1);
/// parallel_scan_into("ends", indices, Sum, lengths, Scan::Inclusive, &mut ends, &mut total)?;
/// assert_eq!((ends.to_vec()?, total.get([])?), (vec![1, 3, 6, 10], 10));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_scan_into<E, J, R>(
    label: &str,
    policy: RangePolicy<E>,
    reducer: R,
    kernel: Kernel<'_, J>,
    kind: Scan,
    prefixes: impl ResultViews<R::Partial, 1>,
    total: impl ResultViews<R::Partial>,
) -> Result<()>
where
    E: ExecutionSpace,
    J: Body<1>,
    R: Reducer<J::Output>,
{
    with_room_for::<(J, Reduced<J::Output, usize, R>), _>(|| {
        let space = &policy.0.space;
        // The request borrows `total`, which the fill below needs back.
        let is_empty = {
            let (prefixes, targets) = list_destinations(&reducer, &prefixes);
            let (totals, total_targets) = list_destinations(&reducer, &total);
            let mut request = Request::new(label, &policy.0, &kernel);
            request.reduced_bytes = size_of::<Reduced<J::Output, usize, R>>();
            request.combining = Some(Combining::of_scan::<J::Output, R>());
            request.prefixes = &prefixes;
            request.totals = &totals;
            request.run(&mut |launch| {
                let body = &*kernel.body;
                let sink = Sink::Views(&total_targets);
                // SAFETY: the views stay borrowed until this returns, and `run` checks and orders
                // the launch.
                unsafe { space.launch_scan(launch, body, reducer, (kind, &targets), sink) }
            })?;
            request.is_empty()
        };
        if is_empty {
            // Nothing was launched, but the views must still get a total.
            let identity = call_reducer(label, || reducer.identity())?;
            total.fill(space, identity)?;
        }
        Ok(())
    })
}
