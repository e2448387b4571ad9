//! Words what a device has recorded of a failure, just as the CPU words the same failure.

use super::fault::{BadRange, Cause, OutOfBounds, SCRATCH_LABEL};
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
    let what = match site.report {
        Report::Message(message) => message.into(),
        Report::Panic(format) | Report::Print { format, .. } => {
            (format.text)(bytemuck::cast_slice(recorded))
        }
        Report::ArrayBounds { len } => {
            format!(
                "index out of bounds: the len is {len} but the index is {}",
                recorded[0]
            )
        }
        Report::ViewBounds { axis, is_signed } => {
            // Scratch has a number that no view has.
            let view = labels
                .get(recorded[2] as usize)
                .map_or(SCRATCH_LABEL, |label| label);
            let index = integer(0, is_signed);
            OutOfBounds {
                view,
                axis,
                index,
                extent: recorded[1] as usize,
            }
            .to_string()
        }
        Report::Range { is_signed } => {
            BadRange(integer(0, is_signed), integer(1, is_signed)).to_string()
        }
    };
    Cause {
        what,
        place: Some((site.file.into(), site.line)),
    }
}
