//! The three steps that put a piece of work in program order: consult, queue, note.

use super::lineage::Lineage;
use super::{IndexBox, Ticket, Tickets, wait_for_all};
use crate::base::Result;
use crate::base::fault::{Fault, refuse_inside_kernel};
use crate::runtime::memory::{Fit, Placement};
use crate::runtime::observe::{self, Work};
use crate::runtime::queue::Queue;

/// A GPU's queue notices that its work has finished only when it is asked. So this often a launch
/// asks the other queues in its lineage, or it would carry the last work of every idle one along
/// for ever. The period is prime, so that each launch of a loop gets its turn.
const POLL_PERIOD: u64 = 61;

/// What a piece of work does to a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It only reads.
    Read,
    /// A write that may keep or use old contents, so it keeps their poison.
    Update,
    /// A write of every element of the view, which cures its poison.
    Replace,
}

/// How one piece of work touches one view.
pub(crate) struct Access<'a> {
    pub(crate) view: &'a Placement,
    /// The part of the view that it can touch.
    pub(crate) index_box: IndexBox,
    pub(crate) mode: Mode,
    /// The view's position among a kernel's captures, if it is one.
    pub(crate) capture: Option<usize>,
}

impl<'a> Access<'a> {
    /// An access that may touch any element of `view`.
    pub(crate) fn whole(view: &'a Placement, mode: Mode) -> Self {
        // A part of a reshaped view has the box of the whole, so overwriting it does not overwrite
        // that box, and must cure no poison.
        let mode = if mode == Mode::Replace && view.fit == Fit::Part {
            Mode::Update
        } else {
            mode
        };
        Self {
            view,
            index_box: view.index_box,
            mode,
            capture: None,
        }
    }
}

/// Puts a piece of work in program order.
///
/// `enqueue` queues the work behind the tickets that it is given, and returns the work's own
/// ticket. It may instead wait for those tickets and do the work itself, and then it returns
/// `None`.
pub(crate) fn submit(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    // If the work writes the caller's own memory, the caller will look at that without asking us.
    // So this is the only chance to tell of a fault.
    let writes_borrowed = accesses
        .iter()
        .any(|access| access.mode != Mode::Read && access.view.is_borrowed());
    if writes_borrowed {
        return submit_blocking(queue, work, accesses, enqueue);
    }
    run_observed(queue, work, accesses, &mut Lineage::default(), enqueue)
}

/// As [`submit`], for work whose result the caller reads: a fault in it or upstream is the error.
pub(crate) fn submit_blocking(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    run_to_end: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    let mut lineage = Lineage::default();
    run_observed(queue, work, accesses, &mut lineage, run_to_end)?;
    match lineage.settle()? {
        Some(fault) => Err(fault.collect()),
        None => Ok(()),
    }
}

/// Blocks until the host may touch `access`, and returns the fault that poisons it.
pub(crate) fn await_host_access(access: &Access<'_>) -> Result<()> {
    refuse_inside_kernel()?;
    let accesses = std::slice::from_ref(access);
    check_inheritable(accesses)?;
    let (after, mut lineage) = consult(accesses);
    wait_for_all(&after)?;
    match lineage.settle()? {
        Some(fault) => Err(fault.collect()),
        None => Ok(()),
    }
}

/// Blocks until it is known whether the views that `accesses` read are poisoned.
///
/// A `host_kernel!` asks that when it indexes the views of a struct, and by then it may not wait.
pub(crate) fn await_poison(accesses: &[Access<'_>]) -> Result<()> {
    refuse_inside_kernel()?;
    for access in accesses {
        if access.mode == Mode::Read {
            let (_, mut lineage) = consult(std::slice::from_ref(access));
            // A fault is not an error here. The launch reports it, as any launch does.
            lineage.settle()?;
        }
    }
    Ok(())
}

/// As [`await_host_access`], for code marked `#[kokkos::function]` or the like that reads a view
/// which no launch has lent to it.
///
/// That read is an indexing expression, which cannot return an error, so this panics instead. A
/// `host_kernel!` may do such a read, if there is nothing to wait for.
#[cold]
#[track_caller]
pub(crate) fn await_for_marked_code(view: &Placement) {
    let label = view.label();
    let location = view.location();
    assert!(
        location.is_on_host(),
        "the host cannot index view `{label}`, which is in {location}"
    );
    let (mut after, mut lineage) = consult(&[Access::whole(view, Mode::Read)]);
    // Merged records may ask for a wait that is not needed, which in a kernel would be a fault. The
    // lineage is exact, so if it has every write, waiting for it alone is enough.
    if !after.is_empty() && view.tracker().lineage_has_every_write() {
        after.clear();
    }
    match wait_outside_kernel(&after, &mut lineage) {
        Ok(None) => {}
        Ok(Some(fault)) => panic!("{}", fault.collect()),
        Err(error) => panic!("cannot index view `{label}`: {error}"),
    }
}

/// Waits for `after` and settles `lineage`. Inside a kernel it fails if either would block.
fn wait_outside_kernel(after: &[Ticket], lineage: &mut Lineage) -> Result<Option<Fault>> {
    if !after.is_empty() || !lineage.can_settle_now() {
        refuse_inside_kernel()?;
    }
    wait_for_all(after)?;
    lineage.settle()
}

/// Fails in a child after `fork` if it may not have the memory of one of the views.
#[inline]
fn check_inheritable(accesses: &[Access<'_>]) -> Result<()> {
    if crate::base::fork::is_child() {
        for access in accesses {
            access.view.allocation().memory.check_inheritable()?;
        }
    }
    Ok(())
}

/// The first step: finds the tickets that work with these accesses must follow, and the lineage
/// that it inherits.
#[inline(always)]
pub(super) fn consult(accesses: &[Access<'_>]) -> (Tickets, Lineage) {
    let mut after = Tickets::new();
    let mut lineage = Lineage::default();
    consult_into(accesses, &mut after, &mut lineage);
    (after, lineage)
}

/// The same in place, which spares a launch the moves.
#[inline(always)]
fn consult_into(accesses: &[Access<'_>], after: &mut Tickets, lineage: &mut Lineage) {
    for access in accesses {
        access.view.tracker().consult(access, after, lineage);
    }
}

/// As [`run`], and tells the observers of the work, if there are any.
#[inline(always)]
fn run_observed(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    lineage: &mut Lineage,
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    let is_borrowed = accesses.iter().any(|access| access.view.is_borrowed());
    if !is_borrowed && observe::observers().is_none() {
        return run(accesses, lineage, enqueue);
    }
    run(accesses, lineage, &mut |after| {
        let mut enqueue = || {
            let ticket = enqueue(after)?;
            // The caller's own memory may be gone as soon as this call returns.
            if is_borrowed && let Some(ticket) = &ticket {
                ticket.wait()?;
            }
            Ok(ticket)
        };
        match observe::observers() {
            Some(observers) => observers.around(queue, work, after, &mut enqueue),
            None => enqueue(),
        }
    })
}

/// Takes all three steps. `lineage` starts empty, and becomes that of the work's result.
pub(super) fn run(
    accesses: &[Access<'_>],
    lineage: &mut Lineage,
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    refuse_inside_kernel()?;
    check_inheritable(accesses)?;
    let mut after = Tickets::new();
    consult_into(accesses, &mut after, lineage);

    let ticket = enqueue(&after)?;
    let mut unfinished = None;
    if let Some(ticket) = &ticket {
        // A small launch on the CPU has often finished well by now. It is then no suspect, and
        // needs no record.
        if !ticket.has_succeeded() {
            lineage.add(ticket);
            unfinished = Some(ticket).filter(|ticket| !ticket.is_finished());
        }
        if ticket.number().is_multiple_of(POLL_PERIOD) {
            lineage.poll_other_queues(ticket);
        }
    }

    // Even if this work has finished, work in its lineage that it did not have to follow may not
    // have.
    lineage.prune();
    note(accesses, unfinished, lineage);
    Ok(())
}

/// The last step: tells the trackers of the work. It has no ticket if it has finished.
#[inline(always)]
fn note(accesses: &[Access<'_>], unfinished: Option<&Ticket>, lineage: &Lineage) {
    // Writes go first: they drop the records that they cover, which must not be this work's reads.
    for access in accesses {
        let must_note = match access.mode {
            Mode::Read => false,
            // An update that has finished well, from clean inputs, leaves nothing to remember.
            Mode::Update => unfinished.is_some() || !lineage.is_clean(),
            // Even then, a replacement has poison to cure.
            Mode::Replace => true,
        };
        if must_note {
            access
                .view
                .tracker()
                .note_write(access, unfinished, lineage);
        }
    }
    let Some(ticket) = unfinished else {
        return;
    };
    // Even an empty read is noted: its fault would name the view, which must outlive it.
    for access in accesses {
        if access.mode == Mode::Read {
            access.view.tracker().note_read(&access.index_box, ticket);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::memory::{Allocation, HostMemory};
    use crate::runtime::order::{Issuer, Progress, Timeline};
    use std::sync::Arc;

    /// A queue whose work finishes only when it is waited for.
    #[derive(Default)]
    struct Lazy(Timeline);

    impl Progress for Lazy {
        fn timeline(&self) -> &Timeline {
            &self.0
        }
        fn poll(&self, _: u64) -> Result<bool> {
            Ok(false)
        }
        fn wait(&self, number: u64) -> Result<()> {
            self.0.advance(number.max(self.0.finished()));
            Ok(())
        }
    }

    /// An allocation with no block, which is enough to track work on.
    fn allocation() -> Arc<Allocation> {
        // SAFETY: there is no block.
        unsafe { Allocation::new("v", &HostMemory, None, std::alloc::Layout::new::<()>()) }
    }

    /// Queues work on `range` of `view`, and returns the numbers of the tickets that it follows.
    fn touch(
        issuer: &mut Issuer,
        view: &Placement,
        range: std::ops::Range<usize>,
        mode: Mode,
    ) -> Vec<u64> {
        let part = view.part(&[range]);
        let mut followed = Vec::new();
        run(
            &[Access::whole(&part, mode)],
            &mut Lineage::default(),
            &mut |after| {
                followed = after.iter().map(Ticket::number).collect();
                Ok(Some(issuer.issue()))
            },
        )
        .unwrap();
        followed
    }

    #[test]
    fn only_conflicts_make_dependencies() {
        let allocation = allocation();
        let view = Placement::whole(&allocation, &[100]);
        let issuer = &mut Issuer::new(Arc::new(Lazy::default()));
        assert_eq!(touch(issuer, &view, 0..50, Mode::Update), []);
        assert_eq!(touch(issuer, &view, 50..100, Mode::Read), []);
        assert_eq!(touch(issuer, &view, 60..70, Mode::Read), []);
        assert_eq!(touch(issuer, &view, 49..51, Mode::Read), [1]);
        assert_eq!(touch(issuer, &view, 90..91, Mode::Replace), [2]);
        assert_eq!(touch(issuer, &view, 0..1, Mode::Replace), [1]);
    }

    #[test]
    fn records_are_dropped_as_in_the_example_of_the_tracker() {
        let allocation = allocation();
        let view = Placement::whole(&allocation, &[100]);
        let p = &mut Issuer::new(Arc::new(Lazy::default()));
        let q = &mut Issuer::new(Arc::new(Lazy::default()));
        let records = || allocation.tracker.lock().len();
        assert_eq!(touch(p, &view, 0..50, Mode::Update), []);
        assert_eq!(touch(q, &view, 40..60, Mode::Read), [1]);
        assert_eq!(records(), 2);
        assert_eq!(touch(q, &view, 30..70, Mode::Read), [1]);
        assert_eq!(records(), 2);
        assert_eq!(touch(p, &view, 0..100, Mode::Read), [1]);
        assert_eq!(records(), 3);
        assert_eq!(touch(p, &view, 0..80, Mode::Update), [2, 2]);
        assert_eq!(records(), 2);
    }

    #[test]
    fn records_are_capped_and_lose_no_dependency() {
        let allocation = allocation();
        let view = Placement::whole(&allocation, &[1000]);
        let issuer = &mut Issuer::new(Arc::new(Lazy::default()));
        for k in 0..1000 {
            assert_eq!(touch(issuer, &view, k..k + 1, Mode::Update), []);
        }
        assert!(allocation.tracker.lock().len() <= 48);
        for k in 0..1000 {
            assert!(touch(issuer, &view, k..k + 1, Mode::Read)[0] > k as u64);
        }
    }
}
