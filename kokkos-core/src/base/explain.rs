//! Words what a device has recorded of a failure, just as the CPU words the same failure.

use super::fault::{BadRange, BadTerm, Cause, OutOfBounds, RangeOutOfBounds, SCRATCH_LABEL};
use kokkos_ir::program::{Report, Site};
use std::sync::Arc;

/// Why a kernel failed at `site`, which `recorded` these words. `labels` are those of the launch's
/// views, in the order of their numbers.
pub fn explain_failure(site: &Site, recorded: &[u64], labels: &[Arc<str>]) -> Cause {
    let integer = |position: usize, is_signed: bool| -> i128 {
        let word = recorded[position];
        if is_signed {
            word.cast_signed().into()
        } else {
            word.into()
        }
    };
    // Scratch has a number that no view has.
    let label = |position: usize| {
        let known = labels.get(recorded[position] as usize);
        known.map_or(SCRATCH_LABEL, |label| label)
    };
    let range_out_of_bounds = |view| {
        let range = recorded[0] as usize..recorded[1] as usize;
        let len = recorded[2] as usize;
        RangeOutOfBounds { view, range, len }.to_string()
    };
    let what = match site.report {
        Report::Message(message) => message.into(),
        Report::Panic(format) | Report::Print { format, .. } => {
            format.prefix.to_owned() + &(format.text)(bytemuck::cast_slice(recorded))
        }
        Report::ArrayBounds { len } => item_out_of_bounds(recorded[0], len as u64),
        Report::SliceItem => item_out_of_bounds(recorded[0], recorded[2]),
        Report::SliceRange => range_out_of_bounds(None),
        Report::ViewRange { axis } => range_out_of_bounds(Some((label(3), axis))),
        Report::ViewBounds { axis, is_signed } => {
            let view = label(2);
            let index = integer(0, is_signed);
            OutOfBounds {
                view,
                axis,
                index,
                extent: recorded[1] as usize,
            }
            .to_string()
        }
        Report::Term { is_single } => BadTerm {
            sums: label(2),
            term: f64::from_bits(recorded[0]),
            largest: f64::from_bits(recorded[1]),
            is_single,
        }
        .to_string(),
        Report::Range { is_signed } => {
            BadRange(integer(0, is_signed), integer(1, is_signed)).to_string()
        }
    };
    Cause {
        what,
        place: Some((site.file.into(), site.line)),
    }
}

/// Rust's own words.
fn item_out_of_bounds(index: u64, len: u64) -> String {
    format!("index out of bounds: the len is {len} but the index is {index}")
}
