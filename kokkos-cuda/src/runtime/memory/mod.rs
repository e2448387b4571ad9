//! Memory on a device, and pinned memory on the host.

mod growing;
mod mapped;
pub(super) mod pageable;
mod pinned;
mod pool;

pub(super) use growing::GrowingBuffer;
pub(super) use mapped::MappedWords;
pub(super) use pinned::PinnedMemory;
pub(super) use pool::DeviceMemory;
