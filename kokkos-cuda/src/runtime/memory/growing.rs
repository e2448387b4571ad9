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
}

impl GrowingBuffer {
    pub(crate) fn new(memory: &'static DeviceMemory) -> Self {
        Self {
            memory,
            block: Handle(ptr::null_mut()),
            bytes: 0,
        }
    }

    /// At least `bytes` bytes for the next work on `stream`, which all the buffer's unfinished
    /// users are on. The contents are not kept.
    pub(crate) fn reserve(&mut self, stream: Stream, bytes: usize) -> Result<*mut u8> {
        if bytes > self.bytes {
            let larger_bytes = bytes.next_power_of_two();
            let larger = self.memory.allocate_on(stream, larger_bytes)?;
            let smaller = NonNull::new(self.block.0);
            self.block = Handle(larger.as_ptr());
            self.bytes = larger_bytes;
            if let Some(smaller) = smaller {
                // SAFETY: its users are already queued on this stream.
                unsafe { self.memory.free_on(stream, smaller)? };
            }
        }
        Ok(self.block.0)
    }
}
