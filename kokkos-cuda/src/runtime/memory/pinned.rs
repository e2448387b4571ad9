//! Pinned host memory, which the GPUs can reach.

use crate::runtime::driver::{self, Context, Handle, check_process};
use kokkos_core::Result;
use kokkos_core::backend::{HostMemory, Location, Memory};
use parking_lot::Mutex;
use std::alloc;
use std::ptr::NonNull;

const MAX_SPARE_BYTES: usize = 1 << 30;
const MAX_SPARE_BLOCKS: usize = 256;

/// Returning pinned memory to the system waits for the whole device, so freed blocks are kept for
/// reuse. They go back with the device's last instance, or when an allocation finds none of its
/// size and they exceed one of the limits above.
pub(crate) struct PinnedMemory {
    context: Context,
    spare: Mutex<Vec<SpareBlock>>,
}

struct SpareBlock {
    start: Handle<u8>,
    bytes: usize,
}

/// The size of the block that serves `layout`. Whole pages let similar requests share blocks.
fn block_bytes(layout: alloc::Layout) -> usize {
    layout.size().next_multiple_of(4096)
}

impl PinnedMemory {
    pub(crate) fn new(context: Context) -> Self {
        Self {
            context,
            spare: Mutex::default(),
        }
    }

    /// Gives all the spare blocks back to the system.
    pub(crate) fn trim(&self) {
        let blocks = std::mem::take(&mut *self.spare.lock());
        let Ok(entered) = self.context.enter() else {
            return;
        };
        for block in blocks {
            // SAFETY: the block came from `allocate_pinned`, and nothing uses a spare one.
            unsafe { driver::free_pinned(block.start.0, &entered) };
        }
    }
}

impl Memory for PinnedMemory {
    fn location(&self) -> Location {
        Location::Pinned
    }

    fn check_inheritable(&self) -> Result<()> {
        check_process()
    }

    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>> {
        check_process()?;
        let bytes = block_bytes(layout);
        let mut spare = self.spare.lock();
        if let Some(position) = spare.iter().rposition(|block| block.bytes == bytes) {
            let block = spare.swap_remove(position);
            return Ok(NonNull::new(block.start.0).expect("a block has an address"));
        }
        let spare_bytes: usize = spare.iter().map(|block| block.bytes).sum();
        let keeps_too_much = spare_bytes > MAX_SPARE_BYTES || spare.len() > MAX_SPARE_BLOCKS;
        // The driver is slow to pin memory, and `trim` takes the lock itself.
        drop(spare);

        HostMemory::check_fits(bytes)?;
        let entered = self.context.enter()?;
        if !keeps_too_much && let Ok(block) = driver::allocate_pinned(bytes, &entered) {
            return Ok(block);
        }
        self.trim();
        driver::allocate_pinned(bytes, &entered)
    }

    unsafe fn free(&self, block: NonNull<u8>, layout: alloc::Layout) {
        // After a `fork`, the lock may be held by a thread that stayed with the parent.
        if check_process().is_ok() {
            self.spare.lock().push(SpareBlock {
                start: Handle(block.as_ptr()),
                bytes: block_bytes(layout),
            });
        }
    }
}
