//! Kinds of memory, the allocations behind views, and blocking copies between memories.

mod allocation;
mod buffer;
#[cfg(target_os = "linux")]
mod cgroup;
mod host;
mod layout;
mod lent;
mod placement;
mod reclaim;
mod staged;
mod walk;

pub(crate) use allocation::Allocation;
pub use buffer::Buffer;
pub use host::HostMemory;
pub use layout::Layout;
pub(crate) use placement::Fit;
pub use placement::Placement;
pub(crate) use reclaim::with_pending_frees;
pub(crate) use staged::{Strided, copy_now};
pub use walk::{Step, Walk};

use crate::base::Result;
use crate::runtime::order::Ticket;
use crate::runtime::queue::Queue;
use std::alloc;
use std::fmt;
use std::ptr::NonNull;

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// Ordinary host memory.
    Host,
    /// Page-locked host memory, which devices reach too.
    Pinned,
    /// The memory of the device with this ordinal.
    Device(usize),
}

impl Location {
    /// Whether the CPU can address it.
    pub fn is_on_host(self) -> bool {
        !matches!(self, Self::Device(_))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host memory"),
            Self::Pinned => f.write_str("pinned host memory"),
            Self::Device(ordinal) => write!(f, "the memory of GPU {ordinal}"),
        }
    }
}

/// An address in some memory.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The address.
    pub data: *mut u8,
    /// The memory.
    pub location: Location,
}

/// One kind of memory. None of its calls waits for an instance, unless memory has run out.
pub trait Memory: Sync {
    /// Where it is.
    fn location(&self) -> Location;

    /// Fails in a child after `fork`, if its blocks stayed with the parent.
    fn check_inheritable(&self) -> Result<()> {
        Ok(())
    }

    /// An uninitialised block that any queue may use at once. `layout` is not empty.
    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>>;

    /// Frees a block.
    ///
    /// # Safety
    /// The block came from this memory with this layout, and nothing uses it any more.
    unsafe fn free(&self, block: NonNull<u8>, layout: alloc::Layout);

    /// Queues the freeing of a block behind `last_user`, or returns `false` if it cannot.
    ///
    /// # Safety
    /// As for [`Memory::free`], once `last_user` has finished.
    unsafe fn free_after(&self, _block: NonNull<u8>, _last_user: &Ticket) -> bool {
        false
    }

    /// The host memory that it is copied to and from fastest.
    fn staging(&self) -> Result<&'static dyn Memory> {
        Ok(&HostMemory)
    }

    /// For a device's memory, a new queue that copies between it and its
    /// [`staging`](Self::staging). If it `is_urgent`, its work goes before the waiting blocks of
    /// other queues' kernels.
    fn open_queue(&self, _is_urgent: bool) -> Result<Option<Box<dyn Queue + Send + Sync>>> {
        Ok(None)
    }

    /// Runs `foreign`, a call of another library, with this memory's device current.
    fn with_device(&self, foreign: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        foreign()
    }

    /// Copies within this memory before it returns.
    ///
    /// # Safety
    /// As for [`transfer`](Self::transfer), for the bytes of `walk`.
    unsafe fn rearrange(&self, to: *mut u8, from: *const u8, walk: &Walk) -> Result<()> {
        let (piece_count, _) = walk.pieces();
        // SAFETY: the caller's promise; device memories override this method.
        unsafe { walk.copy(to, from, 0..piece_count) };
        Ok(())
    }

    /// Copies between this memory and the host's, in either direction, before it returns.
    ///
    /// # Safety
    /// Both ranges are allocated, they are disjoint, and no unfinished work conflicts with the
    /// copy.
    unsafe fn transfer(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise; device memories override this method.
        unsafe { std::ptr::copy_nonoverlapping(from, to, bytes) };
        Ok(())
    }
}
