//! What one piece of work may use while it is being queued.

use super::launcher::Launcher;
use super::resources::{StreamResources, Workspace};
use crate::runtime::driver::{Entered, Stream};
use kokkos_core::Result;

pub(crate) struct Submission<'a> {
    /// If the work is held, the stream has not reached it. It is then only for allocating.
    pub(crate) stream: Stream,
    pub(crate) launcher: Launcher<'a>,
    /// The number that the work's ticket will have.
    pub(crate) number: u64,
    pub(crate) resources: &'a mut StreamResources,
    pub(super) uses_workspace: &'a mut bool,
    pub(crate) entered: &'a Entered,
}

impl Submission<'_> {
    /// Whether a batch holds the work.
    pub(crate) fn is_held(&self) -> bool {
        matches!(self.launcher, Launcher::Held(_))
    }

    /// At least `bytes` bytes of the stream's working memory, whose contents are not kept.
    #[inline]
    pub(crate) fn reserve(&mut self, workspace: Workspace, bytes: usize) -> Result<*mut u8> {
        if bytes == 0 {
            return Ok(std::ptr::null_mut());
        }
        *self.uses_workspace = true;
        self.resources.workspaces[workspace as usize].reserve(self.stream, bytes)
    }
}
