//! The public face of the back end, which turns each kind of launch into a job and a plan.

use crate::batch::Role;
use crate::instance::Instance;
use crate::job::{ForJob, ReduceJob, ScanJob};
use crate::partition::share_threads;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::topology;
use kokkos_core::backend::{Backend, Internal, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos_core::kernel::Body;
use kokkos_core::{Error, ErrorKind, ExecutionSpace, Position, Reducer, Result, Scan, env};
use std::fmt;
use std::sync::Arc;

const MAX_THREADS: usize = 4096;
/// A reduction keeps a partial result for each block, and a thread may have hundreds of blocks.
/// With partial results above this size, it gets fewer blocks to save memory.
const MAX_FINE_PARTIAL_BYTES: usize = 16 << 10;
/// The indices of a block that fills the lanes of a kernel in lockstep.
const LOCKSTEP_BLOCK: usize = 128;

/// CPU threads.
///
/// A launch on the whole space may run before it returns, with the caller's help. A launch on a
/// part from [`partition_space`](kokkos_core::partition_space) returns at once.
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
    /// `KOKKOS_NUM_THREADS` says, or else `OMP_NUM_THREADS`.
    pub fn new() -> Result<Self> {
        Self::share(0, 1)
    }

    /// As [`new`](Self::new), for process `index` among `sharers` that are allowed the same CPUs.
    #[doc(hidden)]
    pub fn share(index: usize, sharers: usize) -> Result<Self> {
        let count = match requested_threads()? {
            Some(count) => count,
            None => available_threads(sharers),
        };
        // The workers are pinned only if there is exactly one for each CPU of this process.
        let cpus = topology::share_of_cpus(index, sharers).filter(|cpus| cpus.len() == count);
        Self::start(count, cpus)
    }

    /// Exactly `count` threads.
    pub fn with_threads(count: usize) -> Result<Self> {
        if !(1..=MAX_THREADS).contains(&count) {
            let message =
                format!("cannot make a space of {count} threads; ask for 1 to {MAX_THREADS}");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Self::start(count, topology::placement(count))
    }

    /// Starts `count` workers, which stay on `cpus` if there are any.
    fn start(count: usize, cpus: Option<Vec<usize>>) -> Result<Self> {
        kokkos_core::observe::start()?;
        kokkos_core::fault::install_panic_hook();
        let pool = Pool::new(count, cpus)?;
        Ok(Self(Arc::new(Instance::whole(pool))))
    }

    /// Plans `len` indices of a body of type `J`.
    fn plan<J: Body<N>, const N: usize>(&self, launch: &Launch<'_>, len: usize) -> Plan {
        let plan = Plan::new(len, launch.cost, self.0.concurrency());
        if launch.hints.is_dynamic {
            plan.fine()
        } else if J::HAS_LOCKSTEP {
            plan.at_least(LOCKSTEP_BLOCK)
        } else {
            plan
        }
    }
}

/// The number of threads that the environment asks for, if it does.
pub fn requested_threads() -> Result<Option<usize>> {
    let parse = |text: &str| {
        let count: usize = text.parse().ok()?;
        if (1..=MAX_THREADS).contains(&count) {
            Some(count)
        } else {
            None
        }
    };
    let expected = format!("a number from 1 to {MAX_THREADS}");
    if let Some(count) = env::setting("KOKKOS_NUM_THREADS", &expected, parse)? {
        return Ok(Some(count));
    }
    // OpenMP takes a list, with a count for each level of nesting.
    let parse_first = |text: &str| parse(text.split(',').next()?.trim());
    // The variable belongs to other programs too, so a value that is no use here stops nothing.
    env::setting("OMP_NUM_THREADS", &expected, parse_first).or_else(|error| {
        eprintln!("kokkos: ignoring a setting: {error}");
        Ok(None)
    })
}

/// The number of threads for each of `sharers` processes that are allowed the same CPUs.
fn available_threads(sharers: usize) -> usize {
    match std::thread::available_parallelism() {
        Ok(cpus) => (cpus.get() / sharers).clamp(1, MAX_THREADS),
        Err(_) => 1,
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
// SAFETY: an instance runs its work in order and behind the tickets that it is given. It finishes
// a ticket only when every block has run.
unsafe impl Backend for Threads {
    fn queue(&self, _: Internal) -> &dyn Queue {
        &*self.0
    }

    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>> {
        let mut parts = Vec::with_capacity(weights.len());
        for threads in share_threads(self.0.concurrency(), weights) {
            parts.push(Self(Arc::new(self.0.part(threads))));
        }
        Ok(parts)
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        let plan = self.plan::<J, N>(launch, launch.count()).even();
        // SAFETY: the caller promises that the views are the launch's from `launch.after` to its
        // ticket, and the job runs between the two.
        let job = unsafe { ForJob::new(launch, body, self.0.simd(), &plan) };
        let offer = self.0.offer(launch, body, Role::Loop, plan);
        self.0
            .submit_or_hold(launch.label, launch.after, offer.as_ref(), plan, job)
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // The plan covers the padded box, so that each block is a subtree of the reduction.
        let mut plan = self.plan::<J, N>(launch, launch.leaves.len);
        if size_of::<R::Partial>() > MAX_FINE_PARTIAL_BYTES {
            plan = plan.in_few_subtrees();
        }
        let caller_waits = matches!(sink, Sink::Caller(_));
        // SAFETY: as in `launch_for`. A result on the caller's stack outlives the job, because this
        // call then waits for the job, and a wait on this queue cannot return early.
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
        let role = if caller_waits {
            Role::BlockingReduction
        } else {
            Role::Reduction
        };
        let offer = self.0.offer(launch, body, role, plan);
        let ticket =
            self.0
                .submit_or_hold(launch.label, launch.after, offer.as_ref(), plan, job)?;
        if caller_waits {
            ticket.wait()?;
        }
        Ok(ticket)
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let threads = self.plan::<J, 1>(launch, launch.count()).shares;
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
        // A scan hands out its own chunks, in order. So the plan only brings the threads to the
        // job, with one block for each.
        let plan = Plan::new(threads, None, threads);
        let ticket = self.0.submit(launch.label, launch.after, plan, job)?;
        if caller_waits {
            ticket.wait()?;
        }
        Ok(ticket)
    }
}
