//! Reads what a failed kernel recorded.

use super::output::Output;
use super::reporting::Reporting;
use kokkos_core::Error;
use kokkos_core::backend::{Ticket, explain_failure};
use kokkos_core::fault::{Cause, Fault};
use kokkos_ir::program::{MAX_PANIC_BYTES, Site};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The size of `FaultRecord` in `faults.cu`: the site plus one, then its values.
pub(crate) const RECORD_WORDS: usize = 1 + MAX_PANIC_BYTES / size_of::<u64>();

/// What it takes to explain a fault, kept until the launch has finished.
pub(crate) struct Explainer {
    pub(crate) label: SmallVec<[u8; 48]>,
    pub(crate) sites: &'static [Site],
    /// The labels of the launch's views.
    pub(crate) views: Arc<[Arc<str>]>,
    pub(crate) output: Option<Output>,
    /// Which of the stream's records is the launch's.
    pub(crate) record: usize,
    /// Why the driver did not start it, if it was held and then refused.
    pub(crate) refusal: Option<Box<Error>>,
}

impl Explainer {
    /// That of held work which could not start. `kernel` is its own, if it is a user's kernel.
    #[cold]
    pub(super) fn refused(kernel: Option<Self>, error: &Error) -> Self {
        let label = match kernel {
            Some(kernel) => kernel.label,
            None => SmallVec::from_slice(b"fill, copy or sort"),
        };
        Self {
            label,
            sites: &[],
            views: Arc::default(),
            output: None,
            record: 0,
            refusal: Some(Box::new(error.clone())),
        }
    }

    pub(super) fn label(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.label)
    }

    /// Prints the output of `ticket`, which has finished. If it left a record, this fails it and
    /// clears the record for the next launch that has it.
    #[inline]
    pub(crate) fn collect(&self, ticket: &Ticket, reporting: Option<&mut Reporting>) {
        if let Some(output) = &self.output {
            output.print(&self.label(), self.sites);
        }
        let cause = match &self.refusal {
            Some(error) => Some(Cause {
                what: format!("a batch held it, and it could not be started: {error}"),
                place: None,
            }),
            None => reporting.and_then(|reporting| self.take_record(reporting)),
        };
        if let Some(cause) = cause {
            ticket.fail(Fault::new(&self.label(), cause));
        }
    }

    #[inline]
    fn take_record(&self, reporting: &mut Reporting) -> Option<Cause> {
        let records = reporting.records();
        let word = |index: usize| records.atomic(self.record * RECORD_WORDS + index);
        let site = word(0).load(Ordering::Acquire).checked_sub(1)?;
        word(0).store(0, Ordering::Relaxed);
        let recorded: Vec<u64> = (1..RECORD_WORDS)
            .map(|index| word(index).load(Ordering::Relaxed))
            .collect();
        reporting.note_fault();
        let site = &self.sites[site as usize];
        Some(explain_failure(site, &recorded, &self.views))
    }
}
