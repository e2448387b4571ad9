//! Which launches a value was computed from.
//!
//! When work is queued nobody knows yet whether its inputs will fault. So each write remembers the
//! unfinished launches that it derives from, and forgets them as they finish cleanly. Kernels and
//! copies carry no code to pass poison along.

use super::ticket::{Page, Ticket};
use crate::Result;
use crate::fault::Fault;
use smallvec::SmallVec;
use std::sync::Arc;

/// A fault that is known to be upstream, or the launches that may yet turn out to have one.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    pub(super) fault: Option<Fault>,
    suspects: SmallVec<[(Arc<Page>, u64); 3]>,
}

impl Lineage {
    pub(super) fn add(&mut self, ticket: &Ticket) {
        self.add_mask(&ticket.page, ticket.bit());
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        if let Some(fault) = &other.fault {
            self.blame(fault);
        }
        for (page, mask) in &other.suspects {
            self.add_mask(page, *mask);
        }
    }

    /// As assigning a clone, but for the same pages it counts no references.
    pub(super) fn copy_from(&mut self, other: &Self) {
        let pairs = || self.suspects.iter().zip(&other.suspects);
        if self.suspects.len() == other.suspects.len() && pairs().all(|(a, b)| Arc::ptr_eq(&a.0, &b.0)) {
            self.suspects.iter_mut().zip(&other.suspects).for_each(|(own, other)| own.1 = other.1);
            self.fault.clone_from(&other.fault);
        } else {
            *self = other.clone();
        }
    }

    /// Keeps the first fault, which is the likeliest cause of the later ones.
    pub(super) fn blame(&mut self, fault: &Fault) {
        self.fault.get_or_insert_with(|| fault.clone());
    }

    fn add_mask(&mut self, page: &Arc<Page>, mask: u64) {
        match self.suspects.iter_mut().find(|(known, _)| Arc::ptr_eq(known, page)) {
            Some((_, known)) => *known |= mask,
            None => self.suspects.push((page.clone(), mask)),
        }
    }

    /// Drops the suspects known to have finished, keeping a fault among them.
    pub(super) fn prune(&mut self) {
        self.suspects.retain(|(page, mask)| {
            let finished = page.finished();
            if self.fault.is_none() {
                self.fault = page.fault_among(*mask & finished);
            }
            *mask &= !finished;
            *mask != 0
        });
    }

    /// Gives the verdict once the work itself has finished. So have its ancestors then, but their
    /// queues may not have noticed.
    pub(super) fn settle(&mut self) -> Result<Option<Fault>> {
        for (page, mask) in &self.suspects {
            let last = page.first + u64::from(mask.ilog2());
            if page.queue.timeline().finished() < last {
                page.queue.wait(last)?;
            }
        }
        self.prune();
        Ok(self.fault.clone())
    }

    pub(super) fn is_clean(&self) -> bool {
        self.fault.is_none() && self.suspects.is_empty()
    }
}
