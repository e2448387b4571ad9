//! Launching kernels.

use crate::backend::{Launch, Queue, Sink, Ticket};
use crate::kernel::footprint::Footprint;
use crate::kernel::{AnyBody, Body};
use crate::order::{Access, Mode, submit, submit_blocking};
use crate::reducer::Destinations;
use crate::{Error, ExecutionSpace, Kernel, RangePolicy, Reducer, Result, ResultViews};
use smallvec::SmallVec;
use std::ops::Range;

/// Runs `kernel` once for each index of `policy`.
///
/// The launch is queued, and may or may not have run when this returns. A fault in it is reported by
/// the next read of a view that it writes, and by a fence.
pub fn parallel_for<E, J>(label: &str, policy: RangePolicy<E>, kernel: Kernel<'_, J>) -> Result<()>
where
    E: ExecutionSpace,
    J: Body<1, Output = ()>,
{
    let (space, body) = (&policy.space, &kernel.body);
    let request = Request { label, queue: space.queue(), range: &policy.indices, body };
    // SAFETY: `kernel` borrows its views until this returns, and `run` orders the launch.
    unsafe { request.run(&[], false, &mut |launch| space.launch_for(launch, body)) }
}

/// Combines the values that `kernel` gives for the indices of `policy`, and waits for the result.
///
/// The values are joined in one balanced tree: a span splits at the largest power of two below its
/// length. So the bits do not depend on the back end or the number of threads. An empty range gives the
/// reducer's identity. A fault in the kernel, or in the work that its inputs came from, is the error.
pub fn parallel_reduce<E, J, R>(
    label: &str,
    policy: RangePolicy<E>,
    reducer: R,
    kernel: Kernel<'_, J>,
) -> Result<R::Output>
where
    E: ExecutionSpace,
    J: Body<1>,
    R: Reducer<J::Output>,
{
    let (space, body) = (&policy.space, &kernel.body);
    let request = Request { label, queue: space.queue(), range: &policy.indices, body };
    let mut result = reducer.identity();
    // SAFETY: `kernel` borrows its views until this returns, and `run` orders the launch.
    unsafe {
        request.run(&[], true, &mut |launch| {
            space.launch_reduce(launch, body, reducer, Sink::Caller(&mut result))
        })?;
    }
    Ok(reducer.finish(result))
}

/// As [`parallel_reduce`], but without waiting: the result goes into a view of rank 0, which the next
/// kernel reads as `result[[]]`. A tuple of reducers takes a tuple of views.
pub fn parallel_reduce_into<E, J, R>(
    label: &str,
    policy: RangePolicy<E>,
    reducer: R,
    kernel: Kernel<'_, J>,
    result: impl ResultViews<R::Partial>,
) -> Result<()>
where
    E: ExecutionSpace,
    J: Body<1>,
    R: Reducer<J::Output>,
{
    let (space, body) = (&policy.space, &kernel.body);
    let request = Request { label, queue: space.queue(), range: &policy.indices, body };
    let mut destinations = Destinations::new();
    result.list(&mut destinations);
    let addresses: SmallVec<[*mut u8; 4]> = destinations.iter().map(|&(_, address)| address).collect();
    let sink = || Sink::Views(&addresses);
    // SAFETY: `kernel` and `result` borrow their views until this returns, and `run` orders the launch.
    unsafe {
        request.run(&destinations, false, &mut |launch| space.launch_reduce(launch, body, reducer, sink()))?
    };
    drop(destinations);
    if policy.indices.is_empty() {
        result.fill(space, reducer.identity())?;
    }
    Ok(())
}

/// The part of a launch that needs no generic code.
struct Request<'a> {
    label: &'a str,
    queue: &'a dyn Queue,
    range: &'a Range<usize>,
    body: &'a dyn AnyBody,
}

impl Request<'_> {
    /// Checks the launch and, unless its range is empty, has `enqueue` queue it in program order.
    ///
    /// # Safety
    /// The body's views are still borrowed.
    unsafe fn run(
        &self,
        results: &[(&crate::view::Placement, *mut u8)],
        blocking: bool,
        enqueue: &mut dyn FnMut(&Launch<'_>) -> Result<Ticket>,
    ) -> Result<()> {
        let Self { label, queue, range, body } = *self;
        if range.start > range.end {
            let message =
                format!("kernel `{label}` has the reversed range {range:?}; put the lower bound first");
            return Err(Error::invalid(message));
        }
        let is_host_only = body.syntax().is_host_only;
        if is_host_only && !queue.memory().location().is_on_host() {
            let space = queue.name();
            return Err(Error::invalid(format!(
                "kernel `{label}` is a `host_kernel!`, which cannot run on {space}; launch it on `Threads`, or use `kernel!`"
            )));
        }
        // SAFETY: the caller's promise.
        let mut footprint = unsafe { Footprint::of(body, range) };
        footprint.accesses.extend(results.iter().map(|(view, _)| Access::whole(view, Mode::Update)));
        footprint.check_reachable(label, queue)?;
        if range.is_empty() {
            return Ok(());
        }
        let order = if blocking || is_host_only { submit_blocking } else { submit };
        order(&footprint.accesses, &mut |after| {
            let ticket =
                enqueue(&Launch { label, range: range.clone(), fast: footprint.fast.clone(), after })?;
            if is_host_only {
                // It borrows from the caller. A CPU queue's wait cannot fail.
                ticket.wait()?;
            }
            Ok(Some(ticket))
        })
    }
}
