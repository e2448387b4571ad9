//! A checkpoint that has been queued, as the thread that saves it gets it.

use super::change::{self, Changes};
use super::publish::Draft;
use super::{Limits, chunk_writer, together};
use kokkos::__private::companion::{HostTask, Meeting};
use kokkos::Result;
use std::path::PathBuf;

pub(super) struct Save {
    /// The resolved path of the folder.
    pub(super) path: PathBuf,
    pub(super) is_update: bool,
    pub(super) limits: Limits,
    pub(super) changes: Changes,
}

impl Save {
    /// Starts both host tasks, saves, and finishes `reading`. With a `meeting`, other ranks take part.
    ///
    /// # Safety
    /// Once it has started, `reading` has the right to read all the pieces.
    pub(super) unsafe fn run(
        &self,
        whole: &mut HostTask,
        mut reading: HostTask,
        meeting: Option<Box<dyn Meeting>>,
    ) -> Result<()> {
        // A poisoned view is an error here, before anything is written.
        let started = whole.start().and(reading.start());
        let mut reading = Some(reading);
        let outcome = match meeting {
            // SAFETY: `reading` has the pieces, and `started` says whether it has started.
            Some(meeting) => unsafe { together::run(self, &*meeting, started, &mut reading) },
            // SAFETY: `reading` has the pieces, and has started.
            None => started.and_then(|()| unsafe { self.write(&mut reading) }),
        };
        // After a failure the views may not have been given back. The error belongs to the whole
        // save, and is reported only there.
        if let Some(reading) = reading {
            reading.finish(Ok(()));
        }
        outcome
    }

    /// # Safety
    /// `reading` has started, with the right to read all the pieces.
    unsafe fn write(&self, reading: &mut Option<HostTask>) -> Result<()> {
        Draft::begin(&self.path, self.is_update)?.publish(|draft| {
            let writes = change::apply(&self.changes, draft)?;
            // SAFETY: `reading` may read the pieces, and `apply` has checked them against their
            // arrays.
            unsafe { chunk_writer::write(&writes, self.limits, reading) }
        })
    }
}
