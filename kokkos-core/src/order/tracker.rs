//! The unfinished work on one allocation, and its poisoned parts.

use super::lineage::Lineage;
use super::{Access, Mode, Region, Ticket, Tickets};
use crate::fault::Fault;
use crate::view::Fit;

/// Beyond this many records, neighbours on one queue merge. That can only add dependencies.
const MAX_RECORDS: usize = 48;

struct Record {
    region: Region,
    ticket: Ticket,
    written: Option<Written>,
}

impl Record {
    fn renew(&mut self, region: &Region, ticket: &Ticket) {
        self.region.copy_from(region);
        self.ticket.copy_from(ticket);
    }
}

struct Written {
    /// The view that a fault poisons, of which the work may touch only a part.
    view: Region,
    lineage: Lineage,
}

#[derive(Default)]
pub(crate) struct Tracker {
    records: Vec<Record>,
    poisoned: Vec<(Region, Fault)>,
}

impl Tracker {
    /// Collects what `access` must follow, and what its result derives from.
    pub(super) fn consult(&mut self, access: &Access<'_>, after: &mut Tickets, lineage: &mut Lineage) {
        if self.records.iter().any(|record| record.ticket.is_finished()) {
            self.retire();
        }
        let inherits = access.mode != Mode::Replace;
        if inherits && let Some((_, fault)) = self.poisoned.iter().find(|(at, _)| at.overlaps(&access.region))
        {
            lineage.blame(fault);
        }
        for record in &self.records {
            let conflicts = record.written.is_some() || access.mode != Mode::Read;
            if conflicts && record.region.overlaps(&access.region) {
                record.ticket.add_to(after);
                if inherits && let Some(written) = &record.written {
                    lineage.absorb(&written.lineage);
                }
            }
        }
    }

    /// Notes a read by unfinished work.
    pub(super) fn note_read(&mut self, region: &Region, ticket: &Ticket) {
        let superseded = |old: &Record| {
            old.written.is_none()
                && old.ticket.shares_queue(ticket)
                && old.ticket.number() <= ticket.number()
                && region.contains(&old.region)
        };
        match self.keep_one(superseded) {
            Some(record) => record.renew(region, ticket),
            None => self.push(Record { region: *region, ticket: ticket.clone(), written: None }),
        }
    }

    /// Drops the `superseded` records but one, which is cheaper to renew than to drop and make again.
    fn keep_one(&mut self, superseded: impl Fn(&Record) -> bool) -> Option<&mut Record> {
        let kept = self.records.iter().position(&superseded)?;
        if kept + 1 < self.records.len() {
            self.records.extract_if(kept + 1.., |old| superseded(old)).for_each(drop);
        }
        Some(&mut self.records[kept])
    }

    /// Notes a write. Without a ticket it has finished, and its lineage is settled.
    pub(super) fn note_write(&mut self, access: &Access<'_>, ticket: Option<&Ticket>, lineage: &Lineage) {
        let view = &access.view.region;
        if access.mode == Mode::Replace {
            self.cure(view);
        }
        // The new write follows all of these, and has either inherited their poison or cured it. But if it
        // shares its region, another host thread may have added one since it looked.
        let superseded = |old: &Record| {
            let within_view = old.written.as_ref().is_none_or(|written| view.contains(&written.view));
            let is_followed = access.region.overlaps(&old.region);
            access.view.fit != Fit::Part && within_view && is_followed && access.region.contains(&old.region)
        };
        let Some(ticket) = ticket else {
            self.records.retain(|old| !superseded(old));
            if let Some(fault) = &lineage.fault {
                poison(&mut self.poisoned, *view, fault.clone());
            }
            return;
        };
        let written = || Some(Written { view: *view, lineage: lineage.clone() });
        let Some(record) = self.keep_one(superseded) else {
            return self.push(Record { region: access.region, ticket: ticket.clone(), written: written() });
        };
        record.renew(&access.region, ticket);
        match &mut record.written {
            Some(old) => {
                old.view.copy_from(view);
                old.lineage.copy_from(lineage);
            }
            None => record.written = written(),
        }
    }

    /// Forgets the faults, known or still to come, of the views within `region`.
    pub(crate) fn cure(&mut self, region: &Region) {
        self.poisoned.retain(|(view, _)| !region.contains(view));
        for written in self.records.iter_mut().filter_map(|record| record.written.as_mut()) {
            if region.contains(&written.view) {
                written.lineage = Lineage::default();
            }
        }
    }

    /// All work that is not known to have finished.
    pub(crate) fn unfinished(&self) -> Tickets {
        let mut tickets = Tickets::new();
        for record in self.records.iter().filter(|record| !record.ticket.is_finished()) {
            record.ticket.add_to(&mut tickets);
        }
        tickets
    }

    fn retire(&mut self) {
        self.records.retain_mut(|record| {
            if !record.ticket.is_finished() {
                return true;
            }
            let Some(written) = &mut record.written else { return false };
            // On a lost device the record stays, so that a read reports the loss.
            let Ok(verdict) = written.lineage.settle() else { return true };
            if let Some(fault) = verdict {
                poison(&mut self.poisoned, written.view, fault);
            }
            false
        });
    }

    fn push(&mut self, record: Record) {
        self.records.push(record);
        if self.records.len() > MAX_RECORDS {
            let oldest =
                self.records.iter().map(|record| &record.ticket).min_by_key(|ticket| ticket.number());
            // A failed poll is reported by whoever next waits for that queue.
            let _ = oldest.map(Ticket::poll);
            self.retire();
        }
        if self.records.len() > MAX_RECORDS {
            self.merge_oldest_pair();
        }
    }

    fn merge_oldest_pair(&mut self) {
        let alike = |a: &Record, b: &Record| {
            a.written.is_some() == b.written.is_some() && a.ticket.shares_queue(&b.ticket)
        };
        let pair = (1..self.records.len()).find_map(|second| {
            (0..second).find(|&first| alike(&self.records[first], &self.records[second])).zip(Some(second))
        });
        let Some((first, second)) = pair else { return };
        let merged = self.records.remove(second);
        let kept = &mut self.records[first];
        kept.region.include(&merged.region);
        if kept.ticket.number() < merged.ticket.number() {
            kept.ticket = merged.ticket;
        }
        if let (Some(kept), Some(merged)) = (&mut kept.written, &merged.written) {
            kept.view.include(&merged.view);
            kept.lineage.absorb(&merged.lineage);
            kept.lineage.prune();
        }
    }

    #[cfg(test)]
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }
}

fn poison(poisoned: &mut Vec<(Region, Fault)>, view: Region, fault: Fault) {
    if poisoned.iter().any(|(known, _)| known.contains(&view)) {
        return;
    }
    if poisoned.len() < MAX_RECORDS {
        poisoned.push((view, fault));
    } else {
        poisoned[MAX_RECORDS - 1].0.include(&view);
    }
}
