//! An instance's queue, as the runtime sees it.
//!
//! Every call that queues work takes the tickets that it must follow. A back end makes its queue
//! wait for those that it recognises, and waits on the host for the others.

use crate::base::{Error, ErrorKind, Result};
use crate::runtime::batch::{BatchCounts, Holder};
use crate::runtime::memory::{Address, Layout, Location, Memory, Placement, Walk};
use crate::runtime::observe::Track;
use crate::runtime::order::{Accesses, HostTasks, Ticket};
use kokkos_ir::Number;
use std::alloc;
use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

/// The half of an execution space that needs no generic code.
pub trait Queue {
    /// The back end's name.
    fn name(&self) -> &'static str;

    /// Its name in traces.
    fn track(&self) -> Track;

    /// How many indices can run at once.
    fn concurrency(&self) -> usize;

    /// The layout that suits kernels over a first axis.
    fn preferred_layout(&self) -> Layout;

    /// Where its views live.
    fn memory(&self) -> &'static dyn Memory;

    /// The host memory that it copies fastest.
    fn pinned_memory(&self) -> &'static dyn Memory;

    /// Whether its kernels can address `location`.
    fn reaches(&self, location: Location) -> bool;

    /// A block of [`memory`](Self::memory) that is ready for this queue's next work.
    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>> {
        self.memory().allocate(layout)
    }

    /// Queues a copy, or declines it with `None`, in which case the host does it.
    ///
    /// # Safety
    /// Both sides are disjoint and allocated. No other work conflicts with the copy from when
    /// `after` has finished until the returned ticket has. `accesses` has all that it touches.
    unsafe fn copy(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>>;

    /// Queues the writing of `element` to each run of `walk`, or declines it with `None`.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy). `to` is aligned for the element that `element` holds.
    unsafe fn fill(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        to: Address,
        element: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>>;

    /// Queues one pass of a sort.
    ///
    /// # Safety
    /// Its arrays are in this queue's [`memory`](Self::memory), and are as for
    /// [`copy`](Self::copy).
    unsafe fn sort_by_digit(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        pass: &RadixPass,
    ) -> Result<Ticket>;

    /// Makes later work follow `ticket`.
    fn follow(&self, ticket: &Ticket) -> Result<()>;

    /// A ticket that finishes after all the work queued so far, or `None` if that is known to have
    /// finished.
    fn last_work(&self) -> Result<Option<Ticket>>;

    /// The transfers that run beside this queue.
    fn host_tasks(&self) -> &HostTasks;

    /// Queues the reading of a clock.
    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)>;

    /// Waits for all queued work, and returns the oldest fault that no fence has reported.
    fn fence(&self) -> Result<()>;

    /// Opens a batch, and gives what closes it. A queue that can hold nothing gives `None`.
    fn open_batch(&self) -> Option<Arc<dyn Holder>>;

    /// What its batches have done so far.
    fn batch_counts(&self) -> BatchCounts;

    /// Keeps later work from running until the guard is dropped, so that tests can prove overlap without
    /// timing it.
    fn hold(&self) -> Result<Box<dyn Send>>;
}

/// A clock reading.
pub trait Stamp: Any + Send + Sync {
    /// The time from `earlier`, at least zero, or `None` if that was another clock. Both have been
    /// read.
    fn since(&self, earlier: &dyn Stamp) -> Result<Option<Duration>>;
}

/// One stable pass of a radix sort. It orders keys by one of their bytes, while it moves them and
/// their values from contiguous arrays into others.
#[derive(Clone, Copy, Debug)]
pub struct RadixPass {
    /// How many keys there are. It is not zero.
    pub len: usize,
    /// Their type.
    pub key: Number,
    /// The position in a key of that byte's lowest bit.
    pub shift: u32,
    /// Where the keys come from and go to.
    pub keys: [*mut u8; 2],
    /// The same for the values.
    pub values: [*mut u8; 2],
    /// The size of a value, or 0 if there are none.
    pub value_size: usize,
}

impl RadixPass {
    /// What to XOR a key with so that it sorts as an unsigned integer. The first mask is for keys
    /// whose top bit is clear, and the second for those where it is set.
    pub fn flips(&self) -> [u64; 2] {
        let top = 1 << (8 * self.key.bytes() - 1);
        match self.key {
            Number::Unsigned(_) => [0, 0],
            // Flipping the sign puts the negative numbers first.
            Number::Signed(_) => [top, top],
            // Negative floats also fall as their other bits rise, so all their bits are flipped.
            Number::Float(_) => [top, top | (top - 1)],
        }
    }
}

/// The error of launching the kernel `label` on a queue that cannot reach `view`.
#[cold]
pub(crate) fn unreachable_view(label: &str, queue: &dyn Queue, view: &Placement) -> Error {
    let space = queue.name();
    let home = queue.memory().location();
    let location = view.location();
    let view = view.label();
    Error::new(
        ErrorKind::WrongMemory,
        format!(
            "kernel `{label}` runs on {space}, which uses {home} and cannot reach view `{view}` \
             in {location}; make the view on this space, or `deep_copy` it into one that is"
        ),
    )
}
