//! Temporary blocks, through which copies and transfers pass their data.

use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::Memory;
use std::alloc;
use std::ptr::NonNull;

/// Buffers start on a cache line.
const ALIGNMENT: usize = 64;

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
        Self::allocate(memory, bytes)
            .map_err(|error| error.context(format!("cannot stage a copy of {bytes} bytes")))
    }

    fn allocate(memory: &'static dyn Memory, bytes: usize) -> Result<Self> {
        // A memory must not be asked for no bytes.
        let Ok(layout) = alloc::Layout::from_size_align(bytes.max(1), ALIGNMENT) else {
            return Err(Error::new(
                ErrorKind::OutOfMemory,
                "that exceeds the address space",
            ));
        };
        let block = memory.allocate(layout)?;
        Ok(Self {
            memory,
            block,
            layout,
        })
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
