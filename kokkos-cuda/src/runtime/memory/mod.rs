//! Memory on a device, and pinned memory on the host.

pub(crate) mod pageable;
pub(crate) mod pool;
