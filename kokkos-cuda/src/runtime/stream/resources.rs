//! The driver's objects and the memory that one queue needs.
//!
//! They are reused and never destroyed: making them is slow, and destroying them would wait for
//! the device.

use super::events::Events;
use super::reporting::Reporting;
use crate::runtime::driver::{Entered, Stream};
use crate::runtime::memory::{DeviceMemory, GrowingBuffer, PinnedMemory};
use crate::shape::Direction;
use kokkos_core::Result;

pub(crate) struct StreamResources {
    memory: &'static DeviceMemory,
    pinned: &'static PinnedMemory,
    /// This is idle while the other resources serve a caller's stream.
    pub(super) stream: Stream,
    pub(super) events: Events,
    reporting: Option<Reporting>,
    /// One for each [`Workspace`].
    pub(super) workspaces: [GrowingBuffer; 3],
    pub(crate) direction: Direction,
}

/// The kinds of working memory that a stream's kernels use in turn.
#[derive(Clone, Copy)]
pub(crate) enum Workspace {
    /// Where the blocks of a reduction, a scan or a sort leave their results for each other.
    Partials,
    /// Data that is too large to be part of a launch's argument.
    Spilled,
    /// The teams' scratch that does not fit in shared memory.
    TeamScratch,
}

impl StreamResources {
    pub(super) fn new(
        memory: &'static DeviceMemory,
        pinned: &'static PinnedMemory,
        entered: &Entered,
    ) -> Result<Self> {
        Ok(Self {
            memory,
            pinned,
            stream: Stream::new(entered)?,
            events: Events::default(),
            reporting: None,
            direction: Direction::default(),
            workspaces: std::array::from_fn(|_| GrowingBuffer::new(memory)),
        })
    }

    /// Frees the working memory that has been replaced by more.
    ///
    /// # Safety
    /// `stream` is the one that these serve, and no work is held.
    #[inline]
    pub(super) unsafe fn free_outgrown(&mut self, stream: Stream) {
        for workspace in &mut self.workspaces {
            // SAFETY: the caller's promise.
            unsafe { workspace.free_outgrown(stream) };
        }
    }

    /// What kernels have reported through, if one has ever been queued.
    pub(super) fn used_reporting(&mut self) -> Option<&mut Reporting> {
        self.reporting.as_mut()
    }

    /// What a kernel on `stream` reports through.
    pub(crate) fn reporting(&mut self, stream: Stream, _: &Entered) -> Result<&mut Reporting> {
        if let Some(ref mut reporting) = self.reporting {
            return Ok(reporting);
        }
        let reporting = Reporting::new(self.memory, self.pinned, stream)?;
        Ok(self.reporting.insert(reporting))
    }
}
