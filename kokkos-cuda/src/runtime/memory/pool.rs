//! Device memory, from a pool that allocates and frees in a stream's order.
//!
//! A virtual GPU, or one in Windows' TCC mode, may have no pools. Its blocks then come straight from
//! the driver, which is slower, and freeing one waits for the work on it.

use crate::runtime::driver::{Context, Entered, Gpu, MemoryPool, Stream};
use crate::runtime::driver::{allocate_plain, free_plain};
use kokkos_core::{Error, ErrorKind, Result};
use std::ptr::NonNull;

/// One GPU's memory. Freed pages stay in the pool until the device's last instance is dropped, or
/// memory runs out.
///
/// The `device` layer implements `Memory` for it, since that takes instances and kernels.
pub(crate) struct DeviceMemory {
    pub(crate) context: Context,
    pub(crate) ordinal: usize,
    total_bytes: usize,
    pool: Option<MemoryPool>,
    /// The stream for work that no instance owns. It never waits for another stream.
    pub(crate) service: Stream,
}

impl DeviceMemory {
    pub(crate) fn new(context: Context, ordinal: usize) -> Result<Self> {
        let entered = context.enter()?;
        let pool = if Gpu::get(ordinal)?.has_memory_pools()? {
            Some(MemoryPool::new(ordinal, &entered)?)
        } else {
            None
        };
        Ok(Self {
            context,
            ordinal,
            total_bytes: entered.memory_bytes()?,
            pool,
            service: Stream::new(&entered)?,
        })
    }

    /// Whether a free can be queued behind work, and need not wait for it.
    pub(crate) fn frees_in_order(&self) -> bool {
        self.pool.is_some()
    }

    /// A block that is ready for the next work on `stream`, which is of this device.
    pub(crate) fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<NonNull<u8>> {
        if bytes > self.total_bytes {
            let total = self.total_bytes;
            let advice = format!("the GPU has only {total} bytes; use smaller extents");
            return Err(Error::new(ErrorKind::OutOfMemory, advice));
        }
        let entered = self.context.enter()?;
        let Some(pool) = self.pool else {
            return allocate_plain(bytes, &entered);
        };
        if let Ok(block) = pool.allocate(stream, bytes, &entered) {
            return Ok(block);
        }
        // Frees that are queued behind unfinished work may make room.
        entered.synchronize()?;
        self.trim();
        pool.allocate(stream, bytes, &entered)
    }

    /// # Safety
    /// The block came from this memory, and nothing uses it after the work now queued on `stream`.
    pub(crate) unsafe fn free_on(&self, stream: Stream, block: NonNull<u8>) -> Result<()> {
        let entered = self.context.enter()?;
        if let Some(pool) = self.pool {
            // SAFETY: the caller's promise.
            return unsafe { pool.free(stream, block, &entered) };
        }
        stream.synchronize()?;
        // SAFETY: the caller's promise, and that work has finished.
        unsafe { free_plain(block, &entered) }
    }

    /// Lets GPU `ordinal` read and write the blocks, present and future, of this pool and of the
    /// default one, where other libraries' buffers are.
    pub(crate) fn grant_access(&self, ordinal: usize, entered: &Entered) -> Result<()> {
        let Some(pool) = self.pool else {
            return Ok(());
        };
        let default_pool = MemoryPool::default_of(Gpu::get(self.ordinal)?)?;
        pool.grant_access(ordinal, entered)?;
        default_pool.grant_access(ordinal, entered)
    }

    /// Gives unused pages back to the system. If that fails, they merely stay.
    pub(crate) fn trim(&self) {
        // The pool counts a block as used until the host has seen its free finish.
        let _ = self.service.synchronize();
        if let Some(pool) = self.pool {
            pool.trim();
        }
    }
}
