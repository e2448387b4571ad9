//! Launching kernels: `parallel_for`, `parallel_reduce` and `parallel_scan`.
//!
//! Each function fills in a [`Request`], and gives it a closure that calls the back end. All of
//! that runs inside [`with_room_for`], because captures and results are passed by value, and may be
//! too large for this thread's stack.

mod request;
mod scan;

pub use scan::{parallel_scan, parallel_scan_into};

use crate::base::Result;
use crate::base::fault::{self, Fault};
use crate::base::float_mode::IeeeMode;
use crate::base::stack::with_room_for;
use crate::kernel::device_check::Combining;
use crate::kernel::{Body, Kernel};
use crate::launch::backend::{Backend, Sink};
use crate::launch::policy::Policy;
use crate::launch::result_views::{Destinations, ResultViews};
use crate::value::reducer::{Position, Reducer, ResultAddress};
use request::Request;
use smallvec::SmallVec;
use std::hint::black_box;

/// Runs `kernel` once for each index of `policy`.
///
/// The launch is queued, and may or may not have run when this returns. A fault in it is reported
/// by the next read of a view that it writes, and by a fence.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [3], &[1.0, 2.0, 3.0])?;
/// let mut y = View::<f64>::zeros(&space, "y", [3])?;
/// parallel_for("axpy", space.range(0..3), kernel!(|i| y[i] += 2.0 * x[i]))?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_for<P, J, const N: usize>(
    label: &str,
    policy: P,
    kernel: Kernel<'_, J, P::Kind>,
) -> Result<()>
where
    P: Policy<N>,
    J: Body<N, Output = ()>,
{
    with_room_for::<J, _>(|| {
        let domain = policy.domain();
        let mut request = Request::new(label, domain, &kernel);
        // A team kernel's own loops decide how it moves through memory, so only a plain kernel is
        // walked in the order of its views.
        request.follows_layout = kernel.body.syntax().team.is_none();
        // SAFETY: `kernel` borrows its views until this returns, and `run` orders the launch.
        request.run(&mut |launch| unsafe { domain.space.launch_for(launch, &*kernel.body) })
    })
}

/// Combines the values that `kernel` gives for the indices of `policy`, and waits for the result.
///
/// The values are joined in one balanced tree: a span splits at the largest power of two below its
/// length. A grid is reduced along its last axis first, with one such tree per axis. So the bits do
/// not depend on the back end or the number of threads. No indices give the reducer's identity. A
/// fault in the kernel, or in the work that its inputs came from, is the error.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [3], &[2, -1, 4])?;
/// let both = kernel!(|i| (x[i], x[i]));
/// let (sum, least) = parallel_reduce("both", space.range(0..3), (Sum, Min), both)?;
/// assert_eq!((sum, least), (5, -1));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_reduce<P, J, R, const N: usize>(
    label: &str,
    policy: P,
    reducer: R,
    kernel: Kernel<'_, J, P::Kind>,
) -> Result<R::Output>
where
    P: Policy<N>,
    J: Body<N>,
    R: Reducer<J::Output, P::Index>,
{
    with_room_for::<(J, Reduced<J::Output, P::Index, R>), _>(|| {
        let domain = policy.domain();
        // With no indices nothing is launched, and this stays the result.
        let mut result = call_reducer(label, || reducer.identity())?;
        let mut request = Request::new(label, domain, &kernel);
        request.reduced_bytes = size_of::<Reduced<J::Output, P::Index, R>>();
        request.combining = Some(Combining::of_reduction::<J::Output, P::Index, R>());
        request.is_blocking = true;
        request.run(&mut |launch| {
            let sink = Sink::Caller(&mut result);
            // SAFETY: `kernel` borrows its views until this returns, and `run` orders the launch.
            unsafe {
                domain
                    .space
                    .launch_reduce(launch, &*kernel.body, reducer, sink)
            }
        })?;
        call_reducer(label, || reducer.finish(result))
    })
}

/// As [`parallel_reduce`], but without waiting: the result goes into a view of rank 0, which the
/// next kernel reads as `result[[]]`. A tuple of reducers takes a tuple of views.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [2], &[1.0, 3.0])?;
/// let mut sum = View::<f64, 0>::zeros(&space, "sum", [])?;
/// parallel_reduce_into("sum", space.range(0..2), Sum, kernel!(|i| x[i]), &mut sum)?;
/// parallel_for("normalise", space.range(0..2), kernel!(|i| x[i] /= sum[[]]))?;
/// assert_eq!(x.to_vec()?, [0.25, 0.75]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_reduce_into<P, J, R, const N: usize>(
    label: &str,
    policy: P,
    reducer: R,
    kernel: Kernel<'_, J, P::Kind>,
    result: impl ResultViews<R::Partial>,
) -> Result<()>
where
    P: Policy<N>,
    J: Body<N>,
    R: Reducer<J::Output, P::Index>,
{
    with_room_for::<(J, Reduced<J::Output, P::Index, R>), _>(|| {
        let domain = policy.domain();
        // The request borrows `result`, which the fill below needs back.
        let is_empty = {
            let (totals, targets) = list_destinations(&reducer, &result);
            let mut request = Request::new(label, domain, &kernel);
            request.reduced_bytes = size_of::<Reduced<J::Output, P::Index, R>>();
            request.combining = Some(Combining::of_reduction::<J::Output, P::Index, R>());
            request.totals = &totals;
            request.run(&mut |launch| {
                let sink = Sink::Views(&targets);
                // SAFETY: `kernel` and `result` borrow their views until this returns, and `run`
                // orders the launch.
                unsafe {
                    domain
                        .space
                        .launch_reduce(launch, &*kernel.body, reducer, sink)
                }
            })?;
            request.is_empty()
        };
        if is_empty {
            // Nothing was launched, but the views must still get a result.
            let identity = call_reducer(label, || reducer.identity())?;
            result.fill(&domain.space, identity)?;
        }
        Ok(())
    })
}

/// What a reduction or a scan moves about: a value, the reducer and a partial result.
type Reduced<V, I, R> = (V, R, <R as Reducer<V, I>>::Partial);

/// Calls a reducer's method on the host as it would run in the kernel: in IEEE arithmetic, and with
/// a panic as the launch's fault.
#[inline]
fn call_reducer<T>(label: &str, method: impl FnOnce() -> T) -> Result<T> {
    let _ieee = IeeeMode::enter();
    // The optimiser knows nothing of floating-point modes. Without `black_box`, it would be free to
    // move the arithmetic to before this one is entered, or after it is left.
    let outcome = fault::catch(|| black_box(black_box(method)()));
    outcome.map_err(|cause| Fault::new(label, cause).collect())
}

/// Lists `views` twice: with their placements for ordering, and as bare addresses for the back end.
/// The reducer is passed only for its type.
fn list_destinations<
    'a,
    V,
    I: Position,
    R: Reducer<V, I>,
    W: ResultViews<R::Partial, N>,
    const N: usize,
>(
    _: &R,
    views: &'a W,
) -> (Destinations<'a>, SmallVec<[ResultAddress; 4]>) {
    const {
        assert!(
            R::TARGETS.0 == W::COUNT,
            "one reducer's result goes into one view, so make its `Partial` an `Element`"
        )
    };
    let mut destinations = Destinations::new();
    views.list(&mut destinations);
    let targets = destinations.iter().map(|&(_, target)| target).collect();
    (destinations, targets)
}
