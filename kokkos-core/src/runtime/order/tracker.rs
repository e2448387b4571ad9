//! The unfinished work on one allocation, and its poisoned parts.
//!
//! The two are kept apart. The *records* decide only when work may run, so they can be rough: if
//! they make work wait for more than it must, no outcome changes. [`Poison`] decides which reads
//! fail, so it is exact.
//!
//! A record says that the work with some ticket reads, or writes, some box. New work must follow
//! every record whose box overlaps its own, unless both only read.
//!
//! # When a record is dropped
//!
//! A record may go only if later work loses no dependency by that. There are three cases:
//!
//! 1. Its work has finished.
//! 2. A new write contains its box. Whatever would conflict with the record also conflicts with
//!    that write, which follows the record's work.
//! 3. It is a read, and a later read on the same queue contains its box. A queue runs in order, so
//!    whatever follows the later read also follows the earlier one.
//!
//! For example, with two queues, P and Q, on which nothing has finished yet:
//!
//! | New work | Follows | Records afterwards | Why |
//! |---|---|---|---|
//! | P1 writes `0..50` | | P1 | |
//! | Q1 reads `40..60` | P1 | P1, Q1 | A read never takes the place of a write. |
//! | Q2 reads `30..70` | P1 | P1, Q2 | Case 3 drops Q1. |
//! | P2 reads `0..100` | P1 | P1, Q2, P2 | Q2 stays, since P2 may finish before it. |
//! | P3 writes `0..80` | P2, Q2 | P2, P3 | Case 2 drops P1 and Q2, but P2 reaches further. |
//!
//! # When records merge
//!
//! A loop that writes one row after another leaves records that no rule drops, and every launch
//! would have to look at all of them. So beyond [`MAX_RECORDS`], two reads or two writes of one
//! queue merge into one record, with the smallest box around both and the later ticket.
//!
//! For example, "P1 writes `0..1`" and "P2 writes `9..10`" become "P2 writes `0..10`". A read of
//! `0..1` now waits for P2 where P1 would do, and a read of `5..6` waits although it need not. No
//! read waits for less than before.

use super::lineage::Lineage;
use super::poison::Poison;
use super::{Access, IndexBox, Mode, Ticket, Tickets};
use crate::runtime::memory::Fit;

/// Beyond this many records, two of one queue merge. That can only add dependencies.
const MAX_RECORDS: usize = 48;

/// Says that the work with `ticket` reads or writes `index_box`.
struct Record {
    index_box: IndexBox,
    ticket: Ticket,
    is_write: bool,
}

/// What one allocation knows about the work on it.
#[derive(Default)]
pub(crate) struct Tracker {
    records: Vec<Record>,
    poison: Poison,
}

impl Tracker {
    /// Adds to `after` the work that `access` must follow, and to `lineage` the work that its
    /// result derives from.
    pub(super) fn consult(
        &mut self,
        access: &Access<'_>,
        after: &mut Tickets,
        lineage: &mut Lineage,
    ) {
        // Mostly nothing has finished, and looking is cheaper than a `retain` that keeps all.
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
        // Work that overwrites every element takes nothing from the old contents.
        if access.mode != Mode::Replace {
            self.poison.inherit(&access.index_box, lineage);
        }
    }

    /// Notes a read by unfinished work, and drops the reads that it stands for (case 3).
    pub(super) fn note_read(&mut self, index_box: &IndexBox, ticket: &Ticket) {
        // The numbers must be compared, because two host threads may share a queue, and note their
        // reads in another order than they queued them.
        let superseded = |old: &Record| {
            !old.is_write
                && old.ticket.shares_queue(ticket)
                && old.ticket.number() <= ticket.number()
                && index_box.contains(&old.index_box)
        };
        self.replace(superseded, index_box, ticket, false);
    }

    /// Notes a write, and drops the records that it stands for (case 2). Without a ticket the write
    /// has finished, though its lineage may not have.
    pub(super) fn note_write(
        &mut self,
        access: &Access<'_>,
        ticket: Option<&Ticket>,
        lineage: &Lineage,
    ) {
        self.poison.note_write(access, lineage);
        // A record may go only if the write really follows it. That fails in two ways. The parts of
        // a reshaped view share one box, so another host thread may have added a record since this
        // write consulted the tracker. And an empty box is contained in this one, but does not
        // overlap it.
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
            self.push(Record {
                index_box: *index_box,
                ticket: ticket.clone(),
                is_write,
            });
            return;
        };
        if first + 1 < self.records.len() {
            for old in self.records.extract_if(first + 1.., |old| superseded(old)) {
                drop(old);
            }
        }
        // Overwriting the first one is cheaper than dropping it and making another, since the two
        // tickets mostly share a page, whose reference count then stays as it is.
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

    /// Tickets that finish no sooner than all work on the allocation.
    pub(crate) fn unfinished(&self) -> Tickets {
        self.unfinished_since(0)
    }

    /// Tickets that finish no sooner than all work on the allocation whose place in program order
    /// is `call` or later. That holds because a record only ever gives way to one of later work,
    /// which follows it.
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

    /// Adds a record, and keeps their number within [`MAX_RECORDS`] if it can.
    fn push(&mut self, record: Record) {
        self.records.push(record);
        if self.records.len() > MAX_RECORDS {
            // A GPU's queue learns what has finished only when it is asked. Dropping finished
            // records costs no precision, so we try that before merging.
            self.poll_oldest();
            self.drop_finished();
        }
        if self.records.len() > MAX_RECORDS {
            self.merge_oldest_pair();
        }
    }

    /// Asks the queue of the oldest work how far it has come.
    fn poll_oldest(&self) {
        let oldest = self
            .records
            .iter()
            .min_by_key(|record| record.ticket.call());
        if let Some(oldest) = oldest {
            // A failed poll is reported by whoever next waits for that queue.
            let _ = oldest.ticket.poll();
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
            // Each host task is the only work of its queue. Hundreds may be waiting, and comparing
            // each with all the others would find nothing.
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
