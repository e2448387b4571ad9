//! Names for queued work, and how far each queue has come.
//!
//! # Tickets
//!
//! A queue numbers its work from 1, and finishes it in that order. So one counter, in the queue's
//! [`Timeline`], says which work has finished. A [`Ticket`] is such a number together with its
//! queue. The instance's [`Issuer`] hands them out.
//!
//! # Pages
//!
//! A ticket reaches its queue through a [`Page`], which 64 consecutive tickets share. This has
//! three uses. Only one ticket in 64 needs an allocation. A set of tickets is a page and a bit
//! mask. And a fault is stored in its ticket's page, so it is freed when nothing is left that could
//! ask for it.
//!
//! For example, tickets 64 to 127 share the page whose `first` is 64. The set of tickets 65 and 70
//! is that page with the mask `0b100_0010`. When the timeline stands at 66, [`Page::finished`] is
//! `0b111`, so 65 has finished and 70 has not. If 65 has failed, bit 1 of `faulted` is set.
//!
//! # Memory ordering
//!
//! A back end records a launch's fault with [`Ticket::fail`], and then calls [`Timeline::advance`],
//! which is a release. Whoever sees the launch finished does so by an acquire, and therefore sees
//! its fault and its writes.

use crate::base::Result;
use crate::base::fault::Fault;
use crate::runtime::batch::start_other_batches;
use crate::runtime::observe::{self, Category};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A call blocks while its instance has this many unfinished pieces of work.
pub const QUEUE_DEPTH: u64 = 512;

/// Faults that an instance keeps for `fence`. Later ones still poison their views.
const KEPT_FAULTS: usize = 256;

/// How many tickets share a page: one for each bit of a mask.
const PAGE_LEN: u64 = u64::BITS as u64;

/// How many tickets all queues together have issued. Relaxed updates are enough: they all fall into
/// one order, and that agrees with any order which the program's own synchronisation gives to its
/// calls.
static CALLS: AtomicU64 = AtomicU64::new(0);

/// A place in program order that is not after that of any work queued from now on.
pub(crate) fn next_call() -> u64 {
    CALLS.load(Ordering::Relaxed)
}

/// The tickets that one piece of work must follow.
pub type Tickets = SmallVec<[Ticket; 4]>;

/// Blocks until all of `tickets` have finished.
#[inline]
pub(crate) fn wait_for_all(tickets: &[Ticket]) -> Result<()> {
    for ticket in tickets {
        ticket.wait()?;
    }
    Ok(())
}

/// The side of a queue that outlives its instance. Work is numbered from 1 and finishes in order.
pub trait Progress: Any + Send + Sync {
    /// What is known so far.
    fn timeline(&self) -> &Timeline;
    /// Asks the hardware whether work `number` has finished, and updates the timeline. If a batch
    /// holds that work, this starts it, as does [`wait`](Self::wait).
    fn poll(&self, number: u64) -> Result<bool>;
    /// Blocks until the timeline shows work `number` as finished.
    fn wait(&self, number: u64) -> Result<()>;
}

/// How much of a queue's work is known to have finished, and which faults await a fence.
#[derive(Debug, Default)]
pub struct Timeline {
    #[cfg(not(kokkos_loom))]
    finished: AtomicU64,
    #[cfg(kokkos_loom)]
    finished: loom::sync::atomic::AtomicU64,
    unreported: Mutex<VecDeque<Fault>>,
}

impl Timeline {
    /// The number of the last work known to have finished.
    #[inline]
    pub fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    /// Declares all work up to `number` finished. Calls must not race with each other.
    #[inline]
    pub fn advance(&self, number: u64) {
        self.finished.store(number, Ordering::Release);
    }

    /// Returns the oldest fault that no fence has reported.
    pub fn report(&self) -> Result<()> {
        match self.unreported.lock().pop_front() {
            Some(fault) => Err(fault.collect()),
            None => Ok(()),
        }
    }

    /// Prints the faults that the program never saw.
    pub fn print_uncollected(&self) {
        for fault in self.unreported.lock().drain(..) {
            // A read of a poisoned view may have returned it, though no fence did.
            if !fault.is_collected() {
                eprintln!(
                    "kokkos: no fence or read collected this fault: {}",
                    fault.collect()
                );
            }
        }
    }
}

/// A fault, and the place in program order of the work that had it.
#[derive(Clone)]
pub(super) struct Failure {
    pub(super) call: u64,
    pub(super) fault: Fault,
}

/// What [`PAGE_LEN`] consecutive tickets of one queue share. In a mask, bit `k` stands for ticket
/// `first + k`.
pub(super) struct Page {
    pub(super) queue: Arc<dyn Progress>,
    /// The number of its first ticket.
    pub(super) first: u64,
    /// The mask of the tickets that have failed. It spares a lock in the usual case that none has.
    faulted: AtomicU64,
    /// The failures, each with its ticket's bit, in the order of the tickets.
    failures: Mutex<Vec<(u64, Failure)>>,
}

impl Page {
    /// The mask of the tickets known to have finished.
    pub(super) fn finished(&self) -> u64 {
        let first_unfinished = self.queue.timeline().finished() + 1;
        let count = first_unfinished.saturating_sub(self.first);
        if count < PAGE_LEN {
            (1 << count) - 1
        } else {
            u64::MAX
        }
    }

    /// The earliest failure among the finished tickets in `mask`.
    pub(super) fn first_failure(&self, mask: u64) -> Option<Failure> {
        // Relaxed is enough, because the caller has seen these tickets finish, which is an acquire.
        if self.faulted.load(Ordering::Relaxed) & mask == 0 {
            return None;
        }
        let failures = self.failures.lock();
        let (_, failure) = failures.iter().find(|(bit, _)| bit & mask != 0)?;
        Some(failure.clone())
    }

    pub(super) fn shares_queue(&self, other: &Self) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.queue), Arc::as_ptr(&other.queue))
    }
}

/// One piece of work on one queue.
#[derive(Clone)]
pub struct Ticket {
    pub(super) page: Arc<Page>,
    number: u64,
    call: u64,
}

impl Ticket {
    /// Its position in its queue.
    #[inline]
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Its place in program order, among the work of all queues.
    pub(super) fn call(&self) -> u64 {
        self.call
    }

    /// Its queue, if that is of the back end's type `Q`.
    #[inline]
    pub fn queue<Q: Progress>(&self) -> Option<&Q> {
        let queue: &dyn Any = &*self.page.queue;
        queue.downcast_ref()
    }

    /// Assigns a clone of `other`. If the two share a page, no reference count changes.
    #[inline]
    pub(super) fn copy_from(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.page, &other.page) {
            self.page = other.page.clone();
        }
        self.number = other.number;
        self.call = other.call;
    }

    /// The mask in which only this ticket is set.
    pub(super) fn bit(&self) -> u64 {
        1 << (self.number - self.page.first)
    }

    pub(crate) fn shares_queue(&self, other: &Self) -> bool {
        self.page.shares_queue(&other.page)
    }

    /// Whether it is known to have finished. This never asks the hardware.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.page.queue.timeline().finished() >= self.number
    }

    /// Whether it is known to have finished, and without a fault.
    #[inline]
    pub(super) fn has_succeeded(&self) -> bool {
        // Relaxed is enough after seeing the ticket finish, which is an acquire.
        self.is_finished() && self.page.faulted.load(Ordering::Relaxed) & self.bit() == 0
    }

    /// Whether it has finished.
    pub fn poll(&self) -> Result<bool> {
        Ok(self.is_finished() || self.page.queue.poll(self.number)?)
    }

    /// Blocks until it has finished.
    pub fn wait(&self) -> Result<()> {
        if self.is_finished() {
            return Ok(());
        }
        let _lap = observe::on_host(Category::Wait, "wait");
        start_other_batches(&*self.page.queue);
        self.page.queue.wait(self.number)
    }

    /// Records that it failed. Call this at most once, before the timeline passes it.
    pub fn fail(&self, fault: Fault) {
        // The page keeps the fault for reads of the views that this work poisons.
        let failure = Failure {
            call: self.call,
            fault: fault.clone(),
        };
        self.page.failures.lock().push((self.bit(), failure));
        self.page.faulted.fetch_or(self.bit(), Ordering::Relaxed);

        // The timeline keeps it for a fence.
        let mut unreported = self.page.queue.timeline().unreported.lock();
        if unreported.len() < KEPT_FAULTS {
            unreported.push_back(fault);
        }
    }

    /// Adds it to `tickets`. A queue runs in order, so only the last ticket of each queue is kept.
    pub(crate) fn add_to(&self, tickets: &mut Tickets) {
        match tickets.iter_mut().find(|known| known.shares_queue(self)) {
            Some(known) if known.number < self.number => known.copy_from(self),
            Some(_) => {}
            None => tickets.push(self.clone()),
        }
    }
}

/// Numbers a queue's work.
///
/// It belongs to the instance. It refers to the queue through its page, so inside the queue it
/// would form a cycle of references.
pub struct Issuer {
    /// The last ticket issued. At first this is number 0, which counts as finished.
    last: Ticket,
}

impl Issuer {
    /// An issuer for a queue that has had no work.
    pub fn new(queue: Arc<dyn Progress>) -> Self {
        Self {
            last: Ticket {
                page: Self::page(queue, 0),
                number: 0,
                call: 0,
            },
        }
    }

    fn page(queue: Arc<dyn Progress>, first: u64) -> Arc<Page> {
        Arc::new(Page {
            queue,
            first,
            faulted: AtomicU64::new(0),
            failures: Mutex::default(),
        })
    }

    /// The number of the last ticket.
    #[inline]
    pub fn issued(&self) -> u64 {
        self.last.number
    }

    /// The last ticket, unless it is known to have finished.
    pub fn unfinished(&self) -> Option<Ticket> {
        if self.last.is_finished() {
            None
        } else {
            Some(self.last.clone())
        }
    }

    /// The number of the work that must finish before the queue has room for more, if any.
    #[inline]
    pub fn obstacle(&self) -> Option<u64> {
        // With a depth of 512, ticket 600 can be issued once ticket 88 has finished.
        let oldest = (self.issued() + 1).checked_sub(QUEUE_DEPTH)?;
        let finished = self.last.page.queue.timeline().finished();
        if finished < oldest {
            Some(oldest)
        } else {
            None
        }
    }

    /// The next ticket.
    pub fn issue(&mut self) -> Ticket {
        self.last.number += 1;
        self.last.call = CALLS.fetch_add(1, Ordering::Relaxed);
        if self.last.number.is_multiple_of(PAGE_LEN) {
            self.last.page = Self::page(self.last.page.queue.clone(), self.last.number);
        }
        self.last.clone()
    }
}
