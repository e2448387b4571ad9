//! The unfinished work on one allocation, and its poisoned parts.
//!
//! The two are kept apart. The records decide only when work may run, so they can be rough: two that merge
//! make later work wait for more than it must, and change no outcome. [`Poison`] is exact.

use super::lineage::Lineage;
use super::poison::Poison;
use super::{Access, IndexBox, Mode, Ticket, Tickets};
use crate::runtime::memory::Fit;

/// Beyond this many records, neighbours on one queue merge. That can only add dependencies.
const MAX_RECORDS: usize = 48;

struct Record {
    index_box: IndexBox,
    ticket: Ticket,
    is_write: bool,
}

#[derive(Default)]
pub(crate) struct Tracker {
    records: Vec<Record>,
    poison: Poison,
}

impl Tracker {
    /// Collects what `access` must follow, and what its result derives from.
    pub(super) fn consult(
        &mut self,
        access: &Access<'_>,
        after: &mut Tickets,
        lineage: &mut Lineage,
    ) {
        if self
            .records
            .iter()
            .any(|record| record.ticket.is_finished())
        {
            self.drop_finished();
        }
        for record in &self.records {
            let conflicts = record.is_write || access.mode != Mode::Read;
            if conflicts && record.index_box.overlaps(&access.index_box) {
                record.ticket.add_to(after);
            }
        }
        if access.mode != Mode::Replace {
            self.poison.inherit(&access.index_box, lineage);
        }
    }

    /// Notes a read by unfinished work.
    pub(super) fn note_read(&mut self, index_box: &IndexBox, ticket: &Ticket) {
        let superseded = |old: &Record| {
            !old.is_write
                && old.ticket.shares_queue(ticket)
                && old.ticket.number() <= ticket.number()
                && index_box.contains(&old.index_box)
        };
        self.replace(superseded, index_box, ticket, false);
    }

    /// Notes a write. Without a ticket it has finished, though its lineage may not have.
    pub(super) fn note_write(
        &mut self,
        access: &Access<'_>,
        ticket: Option<&Ticket>,
        lineage: &Lineage,
    ) {
        self.poison.note_write(access, lineage);
        // The new write follows all of these, so later work need follow only it. But if it shares its
        // box, another host thread may have added a record since it looked.
        let superseded = |old: &Record| {
            let is_followed =
                access.view.fit != Fit::Part && access.index_box.overlaps(&old.index_box);
            is_followed && access.index_box.contains(&old.index_box)
        };
        match ticket {
            Some(ticket) => self.replace(superseded, &access.index_box, ticket, true),
            None => self.records.retain(|old| !superseded(old)),
        }
    }

    /// Puts a new record in the place of the `superseded` ones.
    #[inline]
    fn replace(
        &mut self,
        superseded: impl Fn(&Record) -> bool,
        index_box: &IndexBox,
        ticket: &Ticket,
        is_write: bool,
    ) {
        let Some(first) = self.records.iter().position(&superseded) else {
            return self.push(Record {
                index_box: *index_box,
                ticket: ticket.clone(),
                is_write,
            });
        };
        if first + 1 < self.records.len() {
            self.records
                .extract_if(first + 1.., |old| superseded(old))
                .for_each(drop);
        }
        // It is cheaper to renew a record than to drop it and make another.
        let record = &mut self.records[first];
        record.index_box.copy_from(index_box);
        record.ticket.copy_from(ticket);
        record.is_write = is_write;
    }

    /// Forgets the faults, known or still to come, of the views within `index_box`.
    pub(crate) fn cure(&mut self, index_box: &IndexBox) {
        self.poison.cure(index_box);
    }

    /// Whether the lineage of a read has all the writes that it must follow.
    pub(super) fn lineage_has_every_write(&self) -> bool {
        self.poison.has_every_write()
    }

    /// All work that is not known to have finished.
    pub(crate) fn unfinished(&self) -> Tickets {
        self.unfinished_since(0)
    }

    /// Tickets that finish no sooner than all work on the allocation whose place in program order is `call`
    /// or later. That holds because a record only ever gives way to one of later work, which follows it.
    pub(crate) fn unfinished_since(&self, call: u64) -> Tickets {
        let mut tickets = Tickets::new();
        for Record { ticket, .. } in &self.records {
            if ticket.call() >= call && !ticket.is_finished() {
                ticket.add_to(&mut tickets);
            }
        }
        tickets
    }

    fn drop_finished(&mut self) {
        self.records.retain(|record| !record.ticket.is_finished());
    }

    fn push(&mut self, record: Record) {
        self.records.push(record);
        if self.records.len() > MAX_RECORDS {
            let oldest = self
                .records
                .iter()
                .map(|record| &record.ticket)
                .min_by_key(|ticket| ticket.call());
            // A failed poll is reported by whoever next waits for that queue.
            let _ = oldest.map(Ticket::poll);
            self.drop_finished();
        }
        if self.records.len() > MAX_RECORDS {
            self.merge_oldest_pair();
        }
    }

    fn merge_oldest_pair(&mut self) {
        let Some((first, second)) = self.oldest_pair() else {
            return;
        };
        let merged = self.records.remove(second);
        let kept = &mut self.records[first];
        kept.index_box.include(&merged.index_box);
        if kept.ticket.number() < merged.ticket.number() {
            kept.ticket = merged.ticket;
        }
    }

    /// The positions of the first two records that are of one queue, and both reads or both writes.
    fn oldest_pair(&self) -> Option<(usize, usize)> {
        for (second, later) in self.records.iter().enumerate() {
            // Each host task is the only work of its queue. Hundreds may be waiting, and comparing each with
            // all the others would find nothing.
            if later.ticket.number() == 1 {
                continue;
            }
            let is_alike = |earlier: &Record| {
                earlier.is_write == later.is_write && earlier.ticket.shares_queue(&later.ticket)
            };
            if let Some(first) = self.records[..second].iter().position(is_alike) {
                return Some((first, second));
            }
        }
        None
    }

    #[cfg(test)]
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }
}
