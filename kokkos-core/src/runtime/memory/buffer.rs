//! Memory that data passes through.

use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::Memory;
use std::alloc;
use std::ptr::NonNull;

/// Uninitialised bytes. Whoever queues work on them must wait for it before dropping this.
pub struct Buffer {
    memory: &'static dyn Memory,
    block: NonNull<u8>,
    layout: alloc::Layout,
}

// SAFETY: it owns the block, and only hands out its address.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// At least `bytes` bytes of `memory`.
    pub fn new(memory: &'static dyn Memory, bytes: usize) -> Result<Self> {
        let layout = alloc::Layout::from_size_align(bytes.max(1), 64)
            .map_err(|_| Error::new(ErrorKind::OutOfMemory, "that exceeds the address space"));
        let allocated = layout.and_then(|layout| {
            Ok(Self {
                memory,
                block: memory.allocate(layout)?,
                layout,
            })
        });
        allocated.map_err(|error| error.context(format!("cannot stage a copy of {bytes} bytes")))
    }

    /// Its first byte.
    pub fn data(&self) -> *mut u8 {
        self.block.as_ptr()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the unsafe code that used the address has waited for its work.
        unsafe { self.memory.free(self.block, self.layout) }
    }
}
