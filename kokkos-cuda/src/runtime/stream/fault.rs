//! Turns what a failed kernel recorded into words.

use super::output::Output;
use super::slot;
use crate::codegen::{Check, Site};
use crate::runtime::memory::MappedWords;
use kokkos_core::backend::Ticket;
use kokkos_core::fault::{BadRange, Cause, Fault, OutOfBounds, SCRATCH_LABEL};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The size of `FaultRecord` in `faults.cu`: the site plus one, then its values.
pub(crate) const RECORD_WORDS: usize = 16;

/// What it takes to explain a fault, kept until the launch has finished.
pub(crate) struct Explainer {
    pub(crate) label: SmallVec<[u8; 48]>,
    pub(crate) sites: &'static [Site],
    pub(crate) views: SmallVec<[Arc<str>; 8]>,
    pub(crate) output: Option<Output>,
}

impl Explainer {
    /// Prints the output of `ticket`, which has finished. Fails it if it left a record, and clears that.
    pub(crate) fn collect(&self, ticket: &Ticket, records: &MappedWords) {
        if let Some(output) = &self.output {
            output.print(&String::from_utf8_lossy(&self.label), self.sites);
        }
        let word = |index: usize| records.atomic(slot(ticket.number()) * RECORD_WORDS + index);
        let Some(site) = word(0).load(Ordering::Acquire).checked_sub(1) else {
            return;
        };
        word(0).store(0, Ordering::Relaxed);
        let value = |index: usize| word(1 + index).load(Ordering::Relaxed);
        let cause = explain(&self.sites[site as usize], &self.views, &value);
        ticket.fail(Fault::new(&String::from_utf8_lossy(&self.label), cause));
    }
}

/// Why the check at `site` failed. `value` reads the record's values, and `views` are the launch's labels.
pub(crate) fn explain(site: &Site, views: &[Arc<str>], value: &dyn Fn(usize) -> u64) -> Cause {
    let integer = |index: usize, is_signed: bool| -> i128 {
        if is_signed {
            value(index).cast_signed().into()
        } else {
            value(index).into()
        }
    };
    let what = match site.check {
        Check::Message(message) => message.into(),
        Check::Panic(format) | Check::Print { format, .. } => (format.text)(bytemuck::cast_slice(
            &Vec::from_iter((0..RECORD_WORDS - 1).map(value)),
        )),
        Check::ArrayBounds { len } => {
            format!(
                "index out of bounds: the len is {len} but the index is {}",
                value(0)
            )
        }
        Check::ViewBounds { axis, is_signed } => {
            let view = views
                .get(value(2) as usize)
                .map_or(SCRATCH_LABEL, |label| label);
            OutOfBounds {
                view,
                axis,
                index: integer(0, is_signed),
                extent: value(1) as usize,
            }
            .to_string()
        }
        Check::Range { is_signed } => {
            BadRange(integer(0, is_signed), integer(1, is_signed)).to_string()
        }
    };
    Cause {
        what,
        place: Some((site.file.into(), site.line)),
    }
}
