//! Words through which the host and a running kernel talk.

use super::PinnedMemory;
use crate::runtime::driver::Handle;
use kokkos_core::Result;
use kokkos_core::backend::Memory;
use std::alloc;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

/// Pinned words that the host and a device both use. They go back to the spare blocks when
/// dropped, by which time the device must have finished with them.
pub(crate) struct MappedWords {
    memory: &'static PinnedMemory,
    block: Handle<u64>,
    layout: alloc::Layout,
}

impl MappedWords {
    /// Only the first `zeroed` of the words are initialised.
    pub(crate) fn new(memory: &'static PinnedMemory, words: usize, zeroed: usize) -> Result<Self> {
        assert!(zeroed <= words && words > 0);
        let layout = alloc::Layout::array::<u64>(words).expect("the back end asks for little");
        let block = memory.allocate(layout)?.cast::<u64>();
        // SAFETY: the block has `words` words.
        unsafe { block.write_bytes(0, zeroed) };
        Ok(Self {
            memory,
            block: Handle(block.as_ptr()),
            layout,
        })
    }

    /// The address of a word, on the host and on the device.
    pub(crate) fn word(&self, index: usize) -> *mut u64 {
        assert!(index < self.layout.size() / size_of::<u64>());
        self.block.0.wrapping_add(index)
    }

    /// A word, for the host to use while the device may.
    pub(crate) fn atomic(&self, index: usize) -> &AtomicU64 {
        // SAFETY: the word is in the block, which is memory from the system and so has a value.
        unsafe { AtomicU64::from_ptr(self.word(index)) }
    }
}

impl Drop for MappedWords {
    fn drop(&mut self) {
        // SAFETY: the block came from this memory with this layout, so it is not null either.
        unsafe {
            let block = NonNull::new_unchecked(self.block.0.cast());
            self.memory.free(block, self.layout);
        }
    }
}
