//! Execution spaces.

use crate::base::fault::refuse_inside_kernel;
use crate::base::{Internal, Result};
use crate::launch::backend::Backend;
use crate::launch::event::Event;
use crate::launch::policy::{Domain, League, MdRangePolicy, RangePolicy, TeamPolicy};
use crate::runtime::batch::Batch;
use crate::runtime::memory::Layout;
use crate::runtime::observe::{self, Category};
use std::marker::PhantomData;
use std::ops::Range;

/// Somewhere to run kernels. A value is an *instance*: an in-order queue of work.
///
/// A clone is the same instance. Dropping its last handle waits for its work; views are not
/// handles. A call blocks while the instance has 512 unfinished pieces of work.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn count<E: ExecutionSpace>(space: &E) -> kokkos::Result<usize> {
///     parallel_reduce("count", space.range(0..100), Sum, kernel!(|_| 1))
/// }
///
/// assert_eq!(count(&space)?, count(&Threads::with_threads(1)?)?);
/// let [first, second] = partition_space(&space, [1, 1])?;
/// second.wait(&first.record()?)?; // later work on `second` follows the work so far on `first`
/// second.fence()?;
/// # Ok::<(), kokkos::Error>(())
/// ```
pub trait ExecutionSpace: Backend + Clone + Send + Sync + 'static {
    /// The back end's name: `"Threads"` or `"Cuda"`.
    fn name(&self) -> &'static str {
        self.queue(Internal).name()
    }

    /// How many indices can run at once: CPU threads, or the threads that fit on the GPU.
    fn concurrency(&self) -> usize {
        self.queue(Internal).concurrency()
    }

    /// Waits for this instance's work, transfers of files and messages included, and for no
    /// other's.
    ///
    /// Each fault on this instance is the error of one fence, oldest first.
    fn fence(&self) -> Result<()> {
        refuse_inside_kernel()?;
        let queue = self.queue(Internal);
        let _lap = observe::on_host(Category::Wait, "fence");
        let queue_outcome = match observe::observers() {
            Some(observers) => observers.fence(queue),
            None => queue.fence(),
        };
        // Even a fence that fails waits for everything, so the fault is returned only afterwards.
        let host_tasks = queue.host_tasks();
        host_tasks.drain()?;
        queue_outcome?;
        host_tasks.report()
    }

    /// Lets this instance hold work back until the guard is dropped, and run several pieces as one.
    ///
    /// A GPU replays a sequence that recurs as a graph, and a CPU takes kernels through its cache
    /// together. Neighbouring kernels over one box are fused, and independent ones overlap. No
    /// result, fault or error changes. Every call is legal inside, and one that needs held work
    /// starts it. Batches may nest, and may close in any order.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let mut x = View::<f64>::zeros(&space, "x", [1000])?;
    /// let mut v = View::<f64>::zeros(&space, "v", [1000])?;
    /// let _batch = space.batch();
    /// for _ in 0..100 {
    ///     parallel_for("kick", space.range(0..1000), kernel!(|i| v[i] += 1.0))?;
    ///     parallel_for("drift", space.range(0..1000), kernel!(|i| x[i] += v[i]))?;
    /// }
    /// assert_eq!(x.get(0)?, 5050.0);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    fn batch(&self) -> Batch {
        Batch::open(self.queue(Internal))
    }

    /// Marks the present end of this instance's queue.
    fn record(&self) -> Result<Event> {
        refuse_inside_kernel()?;
        let (ticket, stamp) = self.queue(Internal).stamp()?;
        Ok(Event { ticket, stamp })
    }

    /// Makes this instance's later work follow `event`. Work that shares a view needs no event.
    fn wait(&self, event: &Event) -> Result<()> {
        refuse_inside_kernel()?;
        self.queue(Internal).follow(&event.ticket)
    }

    /// The policy that runs each of `indices` once on this instance.
    fn range(&self, indices: Range<usize>) -> RangePolicy<Self> {
        RangePolicy(Domain::new(self.clone(), [indices]))
    }

    /// The policy that runs each index of a box once, as in `md_range([0..n, 0..m])` with `|i, j|`.
    /// A `parallel_for` walks it in the order in which the view that it writes lies in memory.
    fn md_range<const N: usize>(&self, ranges: [Range<usize>; N]) -> MdRangePolicy<Self, N> {
        MdRangePolicy(Domain::new(self.clone(), ranges))
    }

    /// The policy that runs a `team_kernel!` once for each team: `teams(n)`, or `teams([m, n])`.
    fn teams<L: League<N>, const N: usize>(&self, league: L) -> TeamPolicy<Self, L, N> {
        let ranges = league.extents().map(|extent| 0..extent);
        TeamPolicy(Domain::new(self.clone(), ranges), PhantomData)
    }

    /// The layout that is faster here when kernels run over a view's first axis: `Left` on a GPU.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let x = View::<f32, 2>::zeros_with(&space, "x", [1000, 3], space.preferred_layout())?;
    /// assert_eq!(x.layout(), if space.name() == "Cuda" { Layout::Left } else { Layout::Right });
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    fn preferred_layout(&self) -> Layout {
        self.queue(Internal).preferred_layout()
    }
}
