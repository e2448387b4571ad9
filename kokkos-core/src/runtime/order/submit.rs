//! The three steps that put a piece of work in program order: consult, queue, note.

use super::lineage::Lineage;
use super::{IndexBox, Ticket, Tickets};
use crate::base::Result;
use crate::base::fault::refuse_inside_kernel;
use crate::runtime::memory::{Fit, Placement};
use crate::runtime::observe::{self, Work};
use crate::runtime::queue::Queue;

/// A GPU's queue notices that its work has finished only when it is asked. So this often a launch asks the
/// other queues in its lineage, or it would carry the last work of every idle one along for ever. The
/// period is prime, so that each launch of a loop gets its turn.
const POLL_PERIOD: u64 = 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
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
}

impl<'a> Access<'a> {
    pub(crate) fn whole(view: &'a Placement, mode: Mode) -> Self {
        let mode = if mode == Mode::Replace && view.fit == Fit::Part {
            Mode::Update
        } else {
            mode
        };
        Self {
            view,
            index_box: view.index_box,
            mode,
        }
    }
}

/// Orders the work that `enqueue` queues behind the tickets it is given. It returns no ticket if it
/// waited for them and did the work itself.
pub(crate) fn submit(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    // The caller will look at its own memory without asking, so this is the only chance to tell of a fault.
    if accesses
        .iter()
        .any(|access| access.mode != Mode::Read && access.view.is_borrowed())
    {
        return submit_blocking(queue, work, accesses, enqueue);
    }
    run_observed(queue, work, accesses, enqueue).map(drop)
}

/// As [`submit`], for work whose result the caller reads: a fault in it or upstream is the error.
pub(crate) fn submit_blocking(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    run_to_end: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<()> {
    run_observed(queue, work, accesses, run_to_end)?
        .settle()?
        .map_or(Ok(()), |fault| Err(fault.collect()))
}

/// Blocks until the host may touch `access`, and returns the fault that poisons it.
pub(crate) fn await_host_access(access: &Access<'_>) -> Result<()> {
    refuse_inside_kernel()?;
    check_inheritable(std::slice::from_ref(access))?;
    let (after, mut lineage) = consult(std::slice::from_ref(access));
    after.iter().try_for_each(Ticket::wait)?;
    lineage
        .settle()?
        .map_or(Ok(()), |fault| Err(fault.collect()))
}

/// Blocks until it is known whether the views that `accesses` read are poisoned.
///
/// A `host_kernel!` asks that when it indexes the views of a struct, and by then it may not wait.
pub(crate) fn await_poison(accesses: &[Access<'_>]) -> Result<()> {
    refuse_inside_kernel()?;
    for access in accesses.iter().filter(|access| access.mode == Mode::Read) {
        let (_, mut lineage) = consult(std::slice::from_ref(access));
        lineage.settle()?;
    }
    Ok(())
}

/// As [`await_host_access`], for a read by marked code that no launch has lent the view to. That is
/// indexing, so it panics. A `host_kernel!` may do it, if there is nothing to wait for.
#[cold]
#[track_caller]
pub(crate) fn await_for_marked_code(view: &Placement) {
    let (label, location) = (view.label(), view.location());
    assert!(
        location.is_on_host(),
        "the host cannot index view `{label}`, which is in {location}"
    );
    let (mut after, mut lineage) = consult(&[Access::whole(view, Mode::Read)]);
    // Merged records may ask for a wait that is not needed, which in a kernel would be a fault.
    if !after.is_empty() && view.allocation().tracker.lock().lineage_has_every_write() {
        after.clear();
    }
    let mut wait = || {
        if !after.is_empty() || !lineage.can_settle_now() {
            refuse_inside_kernel()?;
        }
        after.iter().try_for_each(Ticket::wait)?;
        lineage.settle()
    };
    match wait() {
        Ok(None) => {}
        Ok(Some(fault)) => panic!("{}", fault.collect()),
        Err(error) => panic!("cannot index view `{label}`: {error}"),
    }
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

#[inline(always)]
pub(super) fn consult(accesses: &[Access<'_>]) -> (Tickets, Lineage) {
    let (mut after, mut lineage) = (Tickets::new(), Lineage::default());
    for access in accesses {
        access
            .view
            .allocation()
            .tracker
            .lock()
            .consult(access, &mut after, &mut lineage);
    }
    (after, lineage)
}

#[inline(always)]
fn run_observed(
    queue: &dyn Queue,
    work: Work<'_>,
    accesses: &[Access<'_>],
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<Lineage> {
    let is_borrowed = accesses.iter().any(|access| access.view.is_borrowed());
    run(accesses, &mut |after| {
        let mut enqueue = || {
            let ticket = enqueue(after)?;
            ticket
                .iter()
                .filter(|_| is_borrowed)
                .try_for_each(Ticket::wait)
                .map(|()| ticket)
        };
        match observe::observers() {
            Some(observers) => observers.around(queue, work, after, &mut enqueue),
            None => enqueue(),
        }
    })
}

pub(super) fn run(
    accesses: &[Access<'_>],
    enqueue: &mut dyn FnMut(&[Ticket]) -> Result<Option<Ticket>>,
) -> Result<Lineage> {
    refuse_inside_kernel()?;
    check_inheritable(accesses)?;
    let (after, mut lineage) = consult(accesses);
    let ticket = enqueue(&after)?;
    if let Some(ticket) = &ticket {
        lineage.add(ticket);
        if ticket.number().is_multiple_of(POLL_PERIOD) {
            lineage.poll_other_queues(ticket);
        }
    }
    let unfinished = ticket.filter(|ticket| !ticket.is_finished());
    // Even if this work has finished, work in its lineage that it did not have to follow may not have.
    lineage.prune();
    // Writes go first: they drop the records that they cover, which must not be this work's reads.
    for access in accesses.iter().filter(|access| access.mode != Mode::Read) {
        let leaves_no_trace =
            unfinished.is_none() && lineage.is_clean() && access.mode == Mode::Update;
        if !leaves_no_trace {
            access.view.allocation().tracker.lock().note_write(
                access,
                unfinished.as_ref(),
                &lineage,
            );
        }
    }
    if let Some(ticket) = &unfinished {
        // Even an empty read is noted: its fault would name the view, which must outlive it.
        for access in accesses.iter().filter(|access| access.mode == Mode::Read) {
            access
                .view
                .allocation()
                .tracker
                .lock()
                .note_read(&access.index_box, ticket);
        }
    }
    Ok(lineage)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::memory::Allocation;
    use crate::runtime::memory::HostMemory;
    use crate::runtime::order::Issuer;
    use crate::runtime::order::Progress;
    use crate::runtime::order::Timeline;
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
        run(&[Access::whole(&part, mode)], &mut |after| {
            followed = after.iter().map(Ticket::number).collect();
            Ok(Some(issuer.issue()))
        })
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
