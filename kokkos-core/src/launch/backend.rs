//! How a back end launches kernels.

use crate::base::{Internal, Result};
use crate::kernel::Body;
use crate::runtime::launch::Launch;
use crate::runtime::order::Ticket;
use crate::runtime::queue::Queue;
use crate::value::reducer::{Position, Reducer, ResultAddress, Scan};

/// The generic half of an execution space.
///
/// It is a supertrait of `ExecutionSpace`, so users' generic code sees its methods. Each of them
/// takes a value that only a hidden module can name: an [`Internal`] or a [`Launch`].
///
/// # Safety
/// Views and ordering take the back end at its word. Its memory is as large as was asked, a ticket
/// finishes only when its work has, and that work follows the tickets that it was given.
#[doc(hidden)]
pub unsafe trait Backend: Sized {
    /// The instance's queue.
    fn queue(&self, _: Internal) -> &dyn Queue;

    /// One new instance for each weight. There is at least one, and none is zero.
    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>>;

    /// Queues `body` for each index.
    ///
    /// # Safety
    /// `launch` was derived from `body`, whose views are borrowed, reachable from this queue, and
    /// kept alive and free of conflicting work from `launch.after` to the returned ticket.
    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket>;

    /// Queues a reduction. With [`Sink::Caller`] it has finished on return.
    ///
    /// # Safety
    /// As for [`launch_for`](Self::launch_for); the sink's addresses count among the views.
    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket>;

    /// Queues a scan, whose total goes to `sink`.
    ///
    /// # Safety
    /// As for [`launch_reduce`](Self::launch_reduce); the prefixes count among the views, and have
    /// an element for each index. The body may read the one at its own index.
    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket>;
}

/// Where the result of a reduction goes.
pub enum Sink<'a, P> {
    /// To the caller, who waits. After a fault it may be left as it is.
    Caller(&'a mut P),
    /// To one view for each reducer in the tuple, in order.
    Views(&'a [ResultAddress]),
}
