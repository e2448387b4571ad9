//! What a back end implements. None of it is covered by the compatibility promise.
//!
//! Every call that queues work takes the tickets that it must follow. A back end makes its queue wait
//! for those that it recognises, and waits on the host for the others.

pub use crate::copy::{Buffer, Elements, Step, Walk};
pub use crate::leaves::Leaves;
pub use crate::memory::{HostMemory, Location, Memory};
pub use crate::order::{
    HostTask, HostTasks, Issuer, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline,
};
pub use crate::policy::{Hints, MAX_AXES};
pub use crate::reducer::{
    BLOCK, MAX_BUFFERED_SIZE, Prefixes, ResultAddress, Subtrees, sweep_down, sweep_up,
};
pub use crate::sort::RadixPass;
pub use crate::view::{Placement, submit_foreign};

use crate::kernel::Body;
use crate::observe::Track;
use crate::{Position, Reducer, Result, Scan};
use std::alloc::Layout;
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

/// The generic half of an execution space.
///
/// # Safety
/// Views and ordering take the back end at its word. Its memory is as large as was asked, a ticket finishes only
/// when its work has, and that work follows the tickets that it was given.
pub unsafe trait Backend: Sized {
    /// The instance's queue.
    fn queue(&self) -> &dyn Queue;

    /// One new instance for each weight. There is at least one, and none is zero.
    fn split(&self, weights: &[usize]) -> Result<Vec<Self>>;

    /// Queues `body` for each index.
    ///
    /// # Safety
    /// `launch` was derived from `body`, whose views are borrowed, reachable from this queue, and kept
    /// alive and free of conflicting work from `launch.after` to the returned ticket.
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
    /// As for [`launch_reduce`](Self::launch_reduce); the prefixes count among the views, and have an element
    /// for each index. The body may read the one at its own index.
    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket>;
}

/// One launch over a box that is not empty.
pub struct Launch<'a> {
    /// The user's name for it.
    pub label: &'a str,
    /// Its indices on each axis.
    pub ranges: &'a [Range<usize>],
    /// Its indices in the order of a reduction.
    pub leaves: &'a Leaves,
    /// The part of each range in which the hoisted checks pass.
    pub fast: &'a [Range<usize>],
    /// Whether the first index should vary fastest, and not the last.
    pub first_is_inner: bool,
    /// Whether the strides are 1 where [`Proof::for_walk`](crate::kernel::Proof::for_walk) says so.
    pub has_unit_strides: bool,
    /// What the policy suggests.
    pub hints: &'a Hints,
    /// The bytes of each scratch array.
    pub scratch: &'a [usize],
    /// The size of the values that running it on a CPU moves about: captures, elements and results.
    pub value_bytes: usize,
    /// The work that it must follow.
    pub after: &'a [Ticket],
}

impl Launch<'_> {
    /// How many indices it has.
    pub fn count(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }
}

/// Where the result of a reduction goes.
pub enum Sink<'a, P> {
    /// To the caller, who waits. After a fault it may be left as it is.
    Caller(&'a mut P),
    /// To one view for each reducer in the tuple, in order.
    Views(&'a [ResultAddress]),
}

/// An address in some memory.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The address.
    pub data: *mut u8,
    /// The memory.
    pub location: Location,
}

/// The half of an execution space that needs no generic code.
pub trait Queue {
    /// The back end's name.
    fn name(&self) -> &'static str;

    /// Its name in traces.
    fn track(&self) -> Track;

    /// How many indices can run at once.
    fn concurrency(&self) -> usize;

    /// The layout that suits kernels over a first axis.
    fn preferred_layout(&self) -> crate::Layout;

    /// Where its views live.
    fn memory(&self) -> &'static dyn Memory;

    /// The host memory that it copies fastest.
    fn pinned_memory(&self) -> &'static dyn Memory;

    /// Whether its kernels can address `location`.
    fn reaches(&self, location: Location) -> bool;

    /// A block of [`memory`](Self::memory) that is ready for this queue's next work.
    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        self.memory().allocate(layout)
    }

    /// Queues a copy, or declines it with `None`.
    ///
    /// # Safety
    /// Both sides are disjoint, allocated, and free of conflicting work from `after` to the ticket.
    unsafe fn copy(
        &self,
        after: &[Ticket],
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>>;

    /// Queues the writing of `pattern` to each run of `walk`, or declines it with `None`.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy). `to` is aligned for the element that `pattern` holds.
    unsafe fn fill(
        &self,
        after: &[Ticket],
        to: Address,
        pattern: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>>;

    /// Queues one pass of a sort.
    ///
    /// # Safety
    /// Its arrays are in this queue's [`memory`](Self::memory), and are as for [`copy`](Self::copy).
    unsafe fn sort_by_digit(&self, after: &[Ticket], pass: &RadixPass) -> Result<Ticket>;

    /// Makes later work follow `ticket`.
    fn follow(&self, ticket: &Ticket) -> Result<()>;

    /// A ticket that finishes after all that is queued now, unless that is known to have finished.
    fn last_work(&self) -> Result<Option<Ticket>>;

    /// The transfers that run beside this queue.
    fn host_tasks(&self) -> &HostTasks;

    /// Queues the reading of a clock.
    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)>;

    /// Waits for all queued work, and returns the oldest fault that no fence has reported.
    fn fence(&self) -> Result<()>;

    /// Stalls later work until the guard is dropped, so that tests can prove overlap by structure.
    fn hold(&self) -> Result<Box<dyn Send>>;
}

/// A clock reading.
pub trait Stamp: Any + Send + Sync {
    /// The time from `earlier`, at least zero, or `None` if that was another clock. Both have been read.
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>>;
}
