//! Working memory for the launches on one stream.

use super::DeviceMemory;
use crate::runtime::driver::{Handle, Stream};
use kokkos_core::Result;
use std::ptr::{self, NonNull};

/// Device memory that one launch after another uses, and that grows on demand.
pub(crate) struct GrowingBuffer {
    memory: &'static DeviceMemory,
    /// Null until some bytes are reserved.
    block: Handle<u8>,
    bytes: usize,
    /// The smaller blocks that it had, until their users are on the stream.
    outgrown: Vec<Handle<u8>>,
}

impl GrowingBuffer {
    pub(crate) fn new(memory: &'static DeviceMemory) -> Self {
        Self {
            memory,
            block: Handle(ptr::null_mut()),
            bytes: 0,
            outgrown: Vec::new(),
        }
    }

    /// At least `bytes` bytes for the next work on `stream`, which all the buffer's unfinished
    /// users are on. The contents are not kept.
    pub(crate) fn reserve(&mut self, stream: Stream, bytes: usize) -> Result<*mut u8> {
        if bytes > self.bytes {
            let larger_bytes = bytes.next_power_of_two();
            let larger = self.memory.allocate_on(stream, larger_bytes)?;
            if self.bytes > 0 {
                self.outgrown.push(self.block);
            }
            self.block = Handle(larger.as_ptr());
            self.bytes = larger_bytes;
        }
        Ok(self.block.0)
    }

    /// # Safety
    /// All the buffer's unfinished users are on `stream`, and none is held.
    #[inline]
    pub(crate) unsafe fn free_outgrown(&mut self, stream: Stream) {
        while let Some(smaller) = self.outgrown.pop().and_then(|block| NonNull::new(block.0)) {
            // This fails only when the context is gone, and the block with it.
            // SAFETY: the caller's promise.
            let _ = unsafe { self.memory.free_on(stream, smaller) };
        }
    }
}
