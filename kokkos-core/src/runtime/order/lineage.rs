//! Which launches a value was computed from.
//!
//! When work is queued nobody knows yet whether its inputs will fault. So each write remembers the
//! unfinished launches that it derives from, and forgets them as they finish cleanly. Kernels and
//! copies carry no code to pass poison along.

use super::ticket::{Failure, Page, Ticket};
use crate::base::Result;
use crate::base::fault::Fault;
use crate::runtime::observe::{self, Category};
use smallvec::SmallVec;
use std::sync::Arc;

/// A set of pieces of work, reduced to what can still matter: the first that is known to have failed,
/// and the *suspects*, which are not known to have finished.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    failure: Option<Failure>,
    /// Each mask has a bit for each suspect on its page, and at least one.
    suspects: SmallVec<[(Arc<Page>, u64); 3]>,
}

/// Keeps the failure that was called first. That is the likeliest cause of the others, and unlike the one
/// that was noticed first, it does not depend on timing.
fn keep_first(kept: &mut Option<Failure>, other: &Failure) {
    if kept.as_ref().is_none_or(|kept| other.call < kept.call) {
        *kept = Some(other.clone());
    }
}

/// The number of the last ticket in `mask`. When that has finished, so have the others.
fn last_number(page: &Page, mask: u64) -> u64 {
    page.first + u64::from(mask.ilog2())
}

impl Lineage {
    pub(super) fn add(&mut self, ticket: &Ticket) {
        self.add_mask(&ticket.page, ticket.bit());
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        if let Some(failure) = &other.failure {
            keep_first(&mut self.failure, failure);
        }
        // The inputs of a launch mostly derive from the same pages, in the same order.
        let mut shared = 0;
        for (own, other) in self.suspects.iter_mut().zip(&other.suspects) {
            if !Arc::ptr_eq(&own.0, &other.0) {
                break;
            }
            own.1 |= other.1;
            shared += 1;
        }
        let rest = &other.suspects[shared..];
        if shared == self.suspects.len() {
            rest.iter()
                .for_each(|suspect| self.suspects.push(suspect.clone()));
        } else {
            rest.iter()
                .for_each(|(page, mask)| self.add_mask(page, *mask));
        }
    }

    /// As assigning a clone, but for the same pages it counts no references.
    pub(super) fn copy_from(&mut self, other: &Self) {
        let pairs = || self.suspects.iter().zip(&other.suspects);
        if self.suspects.len() == other.suspects.len()
            && pairs().all(|(a, b)| Arc::ptr_eq(&a.0, &b.0))
        {
            self.suspects
                .iter_mut()
                .zip(&other.suspects)
                .for_each(|(own, other)| own.1 = other.1);
            self.failure.clone_from(&other.failure);
        } else {
            *self = other.clone();
        }
    }

    fn add_mask(&mut self, page: &Arc<Page>, mask: u64) {
        match self
            .suspects
            .iter_mut()
            .rfind(|(known, _)| Arc::ptr_eq(known, page))
        {
            Some((_, known)) => *known |= mask,
            None => self.suspects.push((page.clone(), mask)),
        }
    }

    /// Drops the suspects known to have finished, keeping the first failure among them.
    #[inline]
    pub(super) fn prune(&mut self) {
        if self
            .suspects
            .iter()
            .any(|(page, mask)| page.finished() & mask != 0)
        {
            self.drop_finished();
        }
    }

    fn drop_finished(&mut self) {
        self.suspects.retain(|(page, mask)| {
            let finished = page.finished();
            if let Some(failure) = page.first_failure(*mask & finished) {
                keep_first(&mut self.failure, &failure);
            }
            *mask &= !finished;
            *mask != 0
        });
    }

    /// Asks the queues of the suspects, other than that of `own`, whether those have finished.
    pub(super) fn poll_other_queues(&self, own: &Ticket) {
        for (page, mask) in &self.suspects {
            if !page.shares_queue(&own.page) {
                // A failed poll is reported by whoever next waits for that queue.
                let _ = page.queue.poll(last_number(page, *mask));
            }
        }
    }

    /// Whether [`settle`](Self::settle) would return at once, if only with the error of a lost device.
    pub(super) fn can_settle_now(&self) -> bool {
        self.suspects
            .iter()
            .all(|(page, mask)| page.queue.poll(last_number(page, *mask)).unwrap_or(true))
    }

    /// Waits for every suspect, and gives the fault of the first call that failed.
    pub(super) fn settle(&mut self) -> Result<Option<Fault>> {
        for (page, mask) in &self.suspects {
            let last = last_number(page, *mask);
            if page.queue.timeline().finished() < last {
                let _lap = observe::on_host(Category::Wait, "wait");
                page.queue.wait(last)?;
            }
        }
        self.prune();
        Ok(self.failure.as_ref().map(|failure| failure.fault.clone()))
    }

    /// Whether absorbing `other` would change nothing.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let has_failure = |failure: &Failure| {
            self.failure
                .as_ref()
                .is_some_and(|own| own.call <= failure.call)
        };
        let has_suspects = |(page, mask): &(Arc<Page>, u64)| {
            self.suspects
                .iter()
                .any(|(own_page, own)| Arc::ptr_eq(own_page, page) && own & mask == *mask)
        };
        other.failure.iter().all(has_failure) && other.suspects.iter().all(has_suspects)
    }

    /// Whether all of its work is known to have finished well.
    pub(super) fn is_clean(&self) -> bool {
        self.failure.is_none() && self.suspects.is_empty()
    }
}
