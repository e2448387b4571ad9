//! Everything that talks to the driver.
//!
//! A [`Device`] lives as long as the process, so views and instances can be dropped in any order. An
//! [`Instance`] queues work on a stream, and records an event after each piece; its `StreamQueue` turns those
//! events into the progress that tickets ask about.

pub(crate) mod device;
pub(crate) mod driver;
pub(crate) mod kernel;
pub(crate) mod memory;
pub(crate) mod stream;

pub(crate) use device::Device;
pub(crate) use device::instance::Instance;
pub(crate) use device::launch::Reduce;
pub use device::survey::{GpuReport, Survey};
