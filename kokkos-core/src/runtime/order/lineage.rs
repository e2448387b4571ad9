//! Which launches a value was computed from.
//!
//! When work is queued nobody knows yet whether its inputs will fault. So each write remembers the
//! unfinished launches that it derives from, and forgets them as they finish cleanly. Kernels and
//! copies carry no code to pass poison along.
//!
//! For example, launch A writes `x`, B computes `y` from `x`, and C computes `z` from `y`. The
//! lineage of `z` then changes like this:
//!
//! | Event | Suspects | Failure |
//! |---|---|---|
//! | C is queued | A, B, C | |
//! | A finishes well | B, C | |
//! | B fails | C | B |
//! | C fails too, on what B left behind | | B, which was called first |
//!
//! Nobody tells a lineage of these events. It catches up when it is next used, in
//! [`Lineage::prune`]. Since finished work drops out, it stays small however long a chain of
//! launches grows. `poison.rs` says which lineages a view has.

use super::ticket::{Failure, Page, Ticket};
use crate::base::Result;
use crate::base::fault::Fault;
use crate::runtime::observe::{self, Category};
use smallvec::SmallVec;
use std::sync::Arc;

/// A set of pieces of work, reduced to what can still matter: the first that is known to have
/// failed, and the *suspects*, which are not known to have finished.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    failure: Option<Failure>,
    /// No two of these have the same page.
    suspects: SmallVec<[Suspects; 3]>,
}

/// The suspects whose tickets lie on one page.
#[derive(Clone)]
struct Suspects {
    page: Arc<Page>,
    /// It has a bit for each suspect, and at least one.
    mask: u64,
}

impl Suspects {
    #[inline]
    fn shares_page(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.page, &other.page)
    }

    /// The number of the last ticket. When that has finished, so have the others.
    fn last_number(&self) -> u64 {
        self.page.first + u64::from(self.mask.ilog2())
    }

    /// Asks the queue whether all of them have finished.
    fn poll(&self) -> Result<bool> {
        self.page.queue.poll(self.last_number())
    }
}

/// Keeps the failure that was called first. That is the likeliest cause of the others, and unlike
/// the one that was noticed first, it does not depend on timing.
fn keep_first(kept: &mut Option<Failure>, other: &Failure) {
    if kept.as_ref().is_none_or(|kept| other.call < kept.call) {
        *kept = Some(other.clone());
    }
}

impl Lineage {
    /// Adds the work with `ticket` as a suspect.
    pub(super) fn add(&mut self, ticket: &Ticket) {
        self.add_mask(&ticket.page, ticket.bit());
    }

    /// Adds all the work of `other`.
    pub(super) fn absorb(&mut self, other: &Self) {
        if let Some(failure) = &other.failure {
            keep_first(&mut self.failure, failure);
        }
        // The inputs of a launch mostly derive from the same pages, in the same order. So the two
        // lists are first walked side by side, which needs no search.
        let mut shared = 0;
        for (own, other) in self.suspects.iter_mut().zip(&other.suspects) {
            if !own.shares_page(other) {
                break;
            }
            own.mask |= other.mask;
            shared += 1;
        }
        let rest = &other.suspects[shared..];
        if shared == self.suspects.len() {
            // All of our pages have been matched, so none of the rest can be among them.
            for suspects in rest {
                self.suspects.push(suspects.clone());
            }
        } else {
            for suspects in rest {
                self.add_mask(&suspects.page, suspects.mask);
            }
        }
    }

    /// Assigns a clone of `other`. If the two have the same pages, their reference counts stay as
    /// they are.
    pub(super) fn copy_from(&mut self, other: &Self) {
        let has_same_pages = self.suspects.len() == other.suspects.len()
            && self
                .suspects
                .iter()
                .zip(&other.suspects)
                .all(|(own, other)| own.shares_page(other));
        if has_same_pages {
            for (own, other) in self.suspects.iter_mut().zip(&other.suspects) {
                own.mask = other.mask;
            }
            self.failure.clone_from(&other.failure);
        } else {
            *self = other.clone();
        }
    }

    fn add_mask(&mut self, page: &Arc<Page>, mask: u64) {
        // New work is mostly on the page that was added last, so the search starts there.
        let known = self
            .suspects
            .iter_mut()
            .rfind(|known| Arc::ptr_eq(&known.page, page));
        match known {
            Some(known) => known.mask |= mask,
            None => self.suspects.push(Suspects {
                page: page.clone(),
                mask,
            }),
        }
    }

    /// Drops the suspects known to have finished, keeping the first failure among them.
    #[inline]
    pub(super) fn prune(&mut self) {
        let has_finished = |suspects: &Suspects| suspects.page.finished() & suspects.mask != 0;
        if self.suspects.iter().any(has_finished) {
            self.drop_finished();
        }
    }

    fn drop_finished(&mut self) {
        self.suspects.retain(|Suspects { page, mask }| {
            // The timeline is read only once. Otherwise a suspect that finished between two reads
            // would be dropped without a look at its outcome.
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
        for suspects in &self.suspects {
            if !suspects.page.shares_queue(&own.page) {
                // A failed poll is reported by whoever next waits for that queue.
                let _ = suspects.poll();
            }
        }
    }

    /// Whether [`settle`](Self::settle) would return at once, if only with the error of a lost
    /// device.
    pub(super) fn can_settle_now(&self) -> bool {
        self.suspects
            .iter()
            .all(|suspects| suspects.poll().unwrap_or(true))
    }

    /// Waits for every suspect, and gives the fault of the first call that failed.
    pub(super) fn settle(&mut self) -> Result<Option<Fault>> {
        for suspects in &self.suspects {
            let queue = &suspects.page.queue;
            let last = suspects.last_number();
            if queue.timeline().finished() < last {
                let _lap = observe::on_host(Category::Wait, "wait");
                queue.wait(last)?;
            }
        }
        self.prune();
        Ok(self.failure.as_ref().map(|failure| failure.fault.clone()))
    }

    /// Whether absorbing `other` would change nothing.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let includes_failure = match (&self.failure, &other.failure) {
            (_, None) => true,
            (None, Some(_)) => false,
            // Of two failures, only the one that was called first is kept.
            (Some(own), Some(other)) => own.call <= other.call,
        };
        includes_failure && other.suspects.iter().all(|other| self.has_suspects(other))
    }

    fn has_suspects(&self, wanted: &Suspects) -> bool {
        self.suspects
            .iter()
            .any(|own| own.shares_page(wanted) && own.mask & wanted.mask == wanted.mask)
    }

    /// Whether all of its work is known to have finished well.
    pub(super) fn is_clean(&self) -> bool {
        self.failure.is_none() && self.suspects.is_empty()
    }
}
