//! Reads what a failed kernel recorded.

use super::output::Output;
use super::slot;
use crate::runtime::memory::MappedWords;
use kokkos_core::backend::{Ticket, explain_failure};
use kokkos_core::fault::Fault;
use kokkos_ir::program::{MAX_PANIC_BYTES, Site};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The size of `FaultRecord` in `faults.cu`: the site plus one, then its values.
pub(crate) const RECORD_WORDS: usize = 1 + MAX_PANIC_BYTES / size_of::<u64>();

/// What it takes to explain a fault, kept until the launch has finished.
pub(crate) struct Explainer {
    pub(crate) label: SmallVec<[u8; 48]>,
    pub(crate) sites: &'static [Site],
    /// The labels of the launch's views.
    pub(crate) views: SmallVec<[Arc<str>; 8]>,
    pub(crate) output: Option<Output>,
}

impl Explainer {
    /// Prints the output of `ticket`, which has finished. If it left a record, this fails it and
    /// clears the record for the next launch in that slot.
    pub(crate) fn collect(&self, ticket: &Ticket, records: &MappedWords) {
        if let Some(output) = &self.output {
            output.print(&String::from_utf8_lossy(&self.label), self.sites);
        }
        let word = |index: usize| records.atomic(slot(ticket.number()) * RECORD_WORDS + index);
        let Some(site) = word(0).load(Ordering::Acquire).checked_sub(1) else {
            return;
        };
        word(0).store(0, Ordering::Relaxed);
        let recorded: Vec<u64> = (1..RECORD_WORDS)
            .map(|index| word(index).load(Ordering::Relaxed))
            .collect();
        let cause = explain_failure(&self.sites[site as usize], &recorded, &self.views);
        ticket.fail(Fault::new(&String::from_utf8_lossy(&self.label), cause));
    }
}
