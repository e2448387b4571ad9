//! A labelled block of memory and the work that uses it.

use super::lent::LentCopies;
use super::{Memory, reclaim};
use crate::runtime::observe::{self, ViewStart};
use crate::runtime::order::Tracker;
use parking_lot::Mutex;
use std::alloc;
use std::ptr::NonNull;
use std::sync::Arc;

/// The memory behind a view and all its subviews.
///
/// Dropping it frees the block at once. A view calls [`release`](Self::release) instead, which lets
/// the work on the block finish first.
pub(crate) struct Allocation {
    pub(crate) label: Arc<str>,
    pub(crate) memory: &'static dyn Memory,
    pub(crate) tracker: Mutex<Tracker>,
    pub(crate) lent: LentCopies,
    /// Whether it only stands for the caller's own memory.
    pub(crate) is_borrowed: bool,
    /// The block to free. An empty or a borrowed view has none.
    block: Option<NonNull<u8>>,
    layout: alloc::Layout,
}

// SAFETY: the block is owned, and this type never reads or writes its contents.
unsafe impl Send for Allocation {}
// SAFETY: as above; the tracker is behind a lock.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Takes over `block`, which an empty view lacks.
    ///
    /// # Safety
    /// `block` came from `memory` for `layout`.
    pub(crate) unsafe fn new(
        label: &str,
        memory: &'static dyn Memory,
        block: Option<NonNull<u8>>,
        layout: alloc::Layout,
    ) -> Arc<Self> {
        let this = Self {
            label: label.into(),
            memory,
            tracker: Mutex::default(),
            lent: LentCopies::default(),
            is_borrowed: false,
            block,
            layout,
        };
        this.announce(true);
        Arc::new(this)
    }

    /// An allocation that stands for the caller's own memory, so that work on that can be tracked.
    pub(crate) fn borrowed(label: &str, memory: &'static dyn Memory) -> Arc<Self> {
        Arc::new(Self {
            label: label.into(),
            memory,
            tracker: Mutex::default(),
            lent: LentCopies::default(),
            is_borrowed: true,
            block: None,
            layout: alloc::Layout::new::<()>(),
        })
    }

    /// Tells the observers that the view has been made, or dropped.
    fn announce(&self, is_new: bool) {
        if let Some(observers) = observe::observers()
            && let Some(block) = self.block
        {
            let start = ViewStart {
                label: &self.label,
                location: self.memory.location(),
                data: block.as_ptr(),
            };
            observers.memory_changed(is_new, start, self.bytes());
        }
    }

    /// Its size in whole units of its alignment, which is then the same in every kind of memory.
    pub(super) fn bytes(&self) -> usize {
        self.layout.pad_to_align().size()
    }

    /// Frees the block after its last work, without blocking. CPU kernels point at the label as
    /// well as the block, so both stay where they are until then.
    pub(crate) fn release(mut self: Arc<Self>) {
        self.announce(false);
        let unfinished = self.tracker.lock().unfinished();
        if unfinished.is_empty() {
            // Dropping `self` frees the block.
            return;
        }
        // If only one queue still uses a device's block, the driver can free it in that queue's
        // order, which needs no polling.
        if let [last_user] = &unfinished[..]
            && !self.memory.location().is_on_host()
            && let Some(this) = Arc::get_mut(&mut self)
            && let Some(block) = this.block
            // SAFETY: the view is gone, so no work can follow `last_user`.
            && unsafe { this.memory.free_after(block, last_user) }
        {
            this.block = None;
            return;
        }
        reclaim::defer(self, unfinished);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(block) = self.block {
            // SAFETY: `release` keeps the allocation until its work has finished.
            unsafe { self.memory.free(block, self.layout) }
        }
    }
}
