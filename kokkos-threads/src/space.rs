//! The public face of the back end.

use crate::instance::Instance;
use crate::job::{ForJob, ReduceJob, ScanJob};
use crate::partition::share_threads;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::topology;
use kokkos_core::backend::{Backend, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos_core::kernel::Body;
use kokkos_core::kernel::lockstep::LANES;
use kokkos_core::{Error, ErrorKind, ExecutionSpace, Position, Reducer, Result, Scan, env};
use std::fmt;
use std::sync::Arc;

const MAX_THREADS: usize = 4096;
/// A thread may have hundreds of blocks, each with a partial result. Larger ones would take too much memory.
const MAX_FINE_PARTIAL_BYTES: usize = 16 << 10;

/// CPU threads.
///
/// A launch on the whole space may run before it returns, with the caller's help. A launch on a part
/// from [`partition_space`](kokkos_core::partition_space) returns at once.
///
/// ```
/// use kokkos_core::ExecutionSpace;
///
/// assert_eq!(kokkos_threads::Threads::with_threads(3)?.concurrency(), 3);
/// # Ok::<(), kokkos_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Threads(Arc<Instance>);

impl Threads {
    /// One thread for each CPU that the affinity mask and the cgroup quota allow, or as many as
    /// `KOKKOS_NUM_THREADS` says.
    pub fn new() -> Result<Self> {
        Self::share(0, 1)
    }

    /// As [`new`](Self::new), for process `index` among `sharers` that are allowed the same CPUs.
    #[doc(hidden)]
    pub fn share(index: usize, sharers: usize) -> Result<Self> {
        let parse = |text: &str| {
            text.parse()
                .ok()
                .filter(|count| (1..=MAX_THREADS).contains(count))
        };
        let requested = env::setting(
            "KOKKOS_NUM_THREADS",
            &format!("a number from 1 to {MAX_THREADS}"),
            parse,
        )?;
        let available =
            || std::thread::available_parallelism().map_or(1, |count| count.get() / sharers);
        let count = requested.unwrap_or_else(|| available().clamp(1, MAX_THREADS));
        Self::on(
            count,
            topology::share_of_cpus(index, sharers).filter(|cpus| cpus.len() == count),
        )
    }

    /// Exactly `count` threads.
    pub fn with_threads(count: usize) -> Result<Self> {
        if !(1..=MAX_THREADS).contains(&count) {
            let message =
                format!("cannot make a space of {count} threads; ask for 1 to {MAX_THREADS}");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Self::on(count, topology::placement(count))
    }

    fn on(count: usize, cpus: Option<Vec<usize>>) -> Result<Self> {
        kokkos_core::observe::start()?;
        kokkos_core::fault::install_panic_hook();
        Ok(Self(Arc::new(Instance::whole(Pool::new(count, cpus)?))))
    }

    fn plan<J: Body<N>, const N: usize>(&self, launch: &Launch<'_>, len: usize, body: &J) -> Plan {
        let plan = Plan::new(len, body.syntax().cost, self.0.concurrency());
        if launch.hints.is_dynamic {
            plan.fine()
        } else if J::HAS_LOCKSTEP {
            plan.at_least(LANES)
        } else {
            plan
        }
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Threads")
            .field("concurrency", &self.0.concurrency())
            .finish()
    }
}

impl ExecutionSpace for Threads {}

#[doc(hidden)]
// SAFETY: an instance runs its work in order, behind its tickets, and finishes a ticket when every block has run.
unsafe impl Backend for Threads {
    fn queue(&self) -> &dyn Queue {
        &*self.0
    }

    fn split(&self, weights: &[usize]) -> Result<Vec<Self>> {
        let shares = share_threads(self.0.concurrency(), weights);
        Ok(shares
            .into_iter()
            .map(|threads| Self(Arc::new(self.0.part(threads))))
            .collect())
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        let plan = self.plan(launch, launch.count(), body);
        // SAFETY: the caller's promise, and the job runs between `launch.after` and its ticket.
        let job = unsafe { ForJob::new(launch, body, self.0.simd()) };
        self.0.submit(launch.label, launch.after, plan, job)
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let mut plan = self.plan(launch, launch.leaves.len, body);
        if size_of::<R::Partial>() > MAX_FINE_PARTIAL_BYTES {
            plan = plan.in_few_subtrees();
        }
        let caller_waits = matches!(sink, Sink::Caller(_));
        // SAFETY: as in `launch_for`. The caller's result outlives the job, since a queue's wait cannot fail.
        let job = unsafe {
            ReduceJob::new(
                launch,
                body,
                self.0.simd(),
                reducer,
                sink,
                &plan,
                &self.0.workspace,
            )
        };
        waited_if(
            caller_waits,
            self.0.submit(launch.label, launch.after, plan, job)?,
        )
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let threads = self.plan(launch, launch.count(), body).shares;
        let caller_waits = matches!(sink, Sink::Caller(_));
        // SAFETY: as in `launch_reduce`.
        let job = unsafe {
            ScanJob::new(
                launch,
                body,
                self.0.simd(),
                reducer,
                prefixes,
                sink,
                threads,
            )
        };
        // One block for each thread, which then takes chunks until none is left.
        waited_if(
            caller_waits,
            self.0.submit(
                launch.label,
                launch.after,
                Plan::new(threads, None, threads),
                job,
            )?,
        )
    }
}

fn waited_if(waits: bool, ticket: Ticket) -> Result<Ticket> {
    if waits {
        ticket.wait()?;
    }
    Ok(ticket)
}
